// Loads of global memory that stays as it is while the kernel runs.
#pragma once

#include <sycl/ext/tandem/detail/ptx.hpp>

#include <cstdint>

namespace sycl::ext::tandem {

/// Reads what neither this kernel nor one beside it writes. Pascal keeps only such loads in its
/// nearest cache. `T` has 4, 8 or 16 bytes, and `address` is aligned to that.
template <class T> T load_read_only(const T *address) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16,
                "load_read_only reads 4, 8 or 16 bytes");
  struct {
    std::uint32_t at[sizeof(T) / 4];
  } words;
  // A copy of bytes would lose its alignment.
  using whole [[gnu::vector_size(sizeof(T)), gnu::may_alias]] = std::uint32_t;
  if (!TANDEM_PTX_FROM(35))
    return __builtin_bit_cast(T, *reinterpret_cast<const whole *>(address));
  if constexpr (sizeof(T) == 4)
    TANDEM_PURE_PTX("ld.global.nc.b32 %0, [%1];" : "=r"(words.at[0]) : "r"(address));
  else if constexpr (sizeof(T) == 8)
    TANDEM_PURE_PTX("ld.global.nc.v2.b32 {%0, %1}, [%2];" : "=r"(words.at[0]),
                    "=r"(words.at[1]) : "r"(address));
  else
    TANDEM_PURE_PTX("ld.global.nc.v4.b32 {%0, %1, %2, %3}, [%4];" : "=r"(words.at[0]),
                    "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3]) : "r"(address));
  return __builtin_bit_cast(T, words);
}

} // namespace sycl::ext::tandem
