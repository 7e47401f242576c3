// Sorting by counting, for rows of a few hundred elements.
#pragma once

#include "tile/vec.hpp"

#include <limits>

namespace tandem::ggml::tuned {

/// Pads the keys to a multiple of four.
inline constexpr std::int32_t last_key = std::numeric_limits<std::int32_t>::min();

/// The larger key comes first. NaNs have their places too.
inline std::int32_t key_of(float value, bool is_descending) {
  const auto bits = __builtin_bit_cast(std::int32_t, value);
  const std::int32_t size = bits & std::numeric_limits<std::int32_t>::max();
  return (bits < 0) == is_descending ? -size : size;
}

/// The number of keys that beat key `i`, of so many groups of four. Of equals, the first wins.
/// Several `parts` may each count some of them.
inline std::uint32_t rank_of(const std::int32_t *keys, std::uint32_t groups, std::uint32_t i,
                             std::uint32_t part = 0, std::uint32_t parts = 1) {
  using four_keys = vec<std::int32_t, 4>;
  const std::int32_t own = keys[i];
  std::uint32_t ranks[4] = {};
#pragma unroll 4
  for (std::uint32_t group = part; group < groups; group += parts) {
    const std::int32_t bound = own - static_cast<std::int32_t>(group < i / 4);
    const four_keys others = reinterpret_cast<const four_keys *>(keys)[group];
#pragma unroll
    for (int j = 0; j < 4; ++j)
      ranks[j] += static_cast<std::uint32_t>(others.at[j] > bound);
  }
#pragma unroll
  for (std::uint32_t j = 0; j < 3; ++j)
    ranks[j] += static_cast<std::uint32_t>(part == 0 && j < i % 4 && keys[i / 4 * 4 + j] == own);
  return ranks[0] + ranks[1] + ranks[2] + ranks[3];
}

} // namespace tandem::ggml::tuned
