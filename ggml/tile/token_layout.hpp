#pragma once

#include <cstdint>

namespace tandem::ggml::tuned {

/// Where a matvec's tokens lie, in bytes of local memory.
struct token_layout {
  static constexpr std::uint32_t max_tokens = 8;

  std::uint32_t tokens;
  std::uint32_t values_at; ///< two bytes for each
  std::uint32_t token_bytes;
  std::uint32_t scales_at;     ///< float[tile][max_tokens]
  std::uint32_t group_sums_at; ///< float[tile][slice][step]
  std::uint32_t route_bytes; ///< Each route that is summed has all these again, so much further on.
};

} // namespace tandem::ggml::tuned
