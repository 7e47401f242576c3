// Words of weights that may lie at any address.
#pragma once

#include "tile/vec.hpp"

#include <sycl/ext/tandem/read_only.hpp>
#include <sycl/ext/tandem/target.hpp>

#include <algorithm>

namespace tandem::ggml::tuned {

/// Every load is aligned. It has some of the bytes, unless `IsFollowed` by more of the weights.
template <int Count, int Alignment, bool IsFollowed = false> class word_run {
  static constexpr bool is_aligned = Alignment >= 4;
  // Lanes whose words lie far apart take a turn in the cache for each load, however short it is.
  static constexpr int width = is_aligned ? std::min(Alignment / 4, Count) : Count >= 8 ? 2 : 1;
  using piece = vec<std::uint32_t, width>;

public:
  static constexpr int fetched_words = Count + (is_aligned ? 0 : width);

  explicit word_run(const std::uint8_t *bytes)
      : m_skipped(is_aligned ? 0 : reinterpret_cast<std::uintptr_t>(bytes) % sizeof(piece)),
        m_first(reinterpret_cast<const piece *>(bytes - m_skipped)) {}

  void fetch(std::uint32_t *to) const {
#pragma unroll
    for (int i = 0; i < fetched_words / width; ++i) {
      const bool is_spare = !IsFollowed && i * width == Count && m_skipped == 0;
      const piece loaded = sycl::ext::tandem::load_read_only(m_first + (is_spare ? i - 1 : i));
#pragma unroll
      for (int j = 0; j < width; ++j)
        to[i * width + j] = loaded.at[j];
    }
  }

  /// Shifted down by less than 8, after which its top bits may be anything.
  [[nodiscard]] std::uint32_t word(const std::uint32_t *fetched, int i, std::uint32_t shift) const {
    if constexpr (is_aligned)
      return fetched[i] >> shift;
    const auto at = [&](int place) {
      const std::uint32_t own = fetched[place], next = fetched[place + width - 1];
      return m_skipped >= 4 ? next : own;
    };
    shift += m_skipped % 4 * 8;
    // Each form is one instruction where it is used.
    if (sycl::ext::tandem::this_target() == sycl::ext::tandem::code_target::vulkan)
      return (std::uint64_t{at(i + 1)} << 32 | at(i)) >> shift;
    return __builtin_elementwise_fshr(at(i + 1), at(i), shift);
  }

private:
  std::uint32_t m_skipped;
  const piece *m_first;
};

} // namespace tandem::ggml::tuned
