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

/// For these, ggml's CPU backend has only one scale for each tile of a token.
template <class Format> inline constexpr bool takes_pooled_bytes = Format::block_weights == tile_k;

/// The sizes of `byte_tokens` and `byte_matmul`.
struct byte_layout {
  static constexpr std::uint32_t columns = 64;
  static constexpr std::uint32_t tile_bytes = 320 * columns;
  /// A run of one slice of a block pair: codes, scales, and padding that spreads over the banks.
  static constexpr std::uint32_t slice_pitch = 512 + 128 + 32;
  static constexpr std::uint32_t exchange_bytes = 4 * slice_pitch;
};

} // namespace tandem::ggml::tuned
