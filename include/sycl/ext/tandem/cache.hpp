// Hints on how global memory will be used. None changes a result.
#pragma once

#include <sycl/ext/tandem/detail/ptx.hpp>

#include <cstdint>

namespace sycl::ext::tandem {

/// Reads what no running kernel writes and this work-item needs once, sparing the nearest cache.
/// `T` has 4, 8 or 16 bytes, and `address` is aligned to that. The load starts before the next
/// barrier, however late its value is used.
template <class T> T load_once(const T *address) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16,
                "load_once reads 4, 8 or 16 bytes");
  struct {
    std::uint32_t at[sizeof(T) / 4];
  } words;
  if (!TANDEM_PTX_FROM(70))
    __builtin_memcpy(&words, address, sizeof(T));
  else if constexpr (sizeof(T) == 4)
    TANDEM_PTX("ld.global.L1::no_allocate.b32 %0, [%1];" : "=r"(words.at[0]) : "r"(address));
  else if constexpr (sizeof(T) == 8)
    TANDEM_PTX("ld.global.L1::no_allocate.v2.b32 {%0, %1}, [%2];" : "=r"(words.at[0]),
               "=r"(words.at[1]) : "r"(address));
  else
    TANDEM_PTX("ld.global.L1::no_allocate.v4.b32 {%0, %1, %2, %3}, [%4];" : "=r"(words.at[0]),
               "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3]) : "r"(address));
  return __builtin_bit_cast(T, words);
}

/// Has an address or a word computed by this point, such as before a wait, and not where it is
/// used.
template <class T> void compute_now(T value) {
  if (TANDEM_PTX_FROM(20))
    TANDEM_PTX("" ::"r"(value));
}

/// Starts to bring the cache line of `address` into the device's shared cache.
inline void prefetch_line(const void *address) {
  if (TANDEM_PTX_FROM(20))
    TANDEM_PTX("prefetch.global.L2 [%0];" ::"r"(address));
}

/// The same for a whole range. A sub-group calls it together, with the same arguments, both of
/// which are multiples of 16.
inline void prefetch_range(const void *address, std::uint32_t bytes) {
  constexpr std::uint32_t line_bytes = 128;
  if (TANDEM_PTX_FROM(90)) {
    if (__tandem_lane() == 0)
      TANDEM_PTX("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"r"(address), "r"(bytes));
  } else if (TANDEM_PTX_FROM(20)) {
#pragma nounroll
    for (std::uint32_t at = __tandem_lane() * line_bytes; at < bytes; at += 32 * line_bytes)
      prefetch_line(static_cast<const char *>(address) + at);
  }
}

} // namespace sycl::ext::tandem
