#pragma once

#include "format/block.hpp"

namespace tandem::ggml {

/// Blocks of four-bit floats. The levels are twice their values, and so are whole.
struct e2m1_block : block_defaults {
  static constexpr int code_bits = 4;
  static constexpr level_rule rule = level_rule::codebook;
  codebook levels{{0x03020100, 0x0c080604, 0xfdfeff00, 0xf4f8fafc}};

  /// Shifts turn a code in each half of a word into f16s, `pair_scale` times below their levels.
  static constexpr float pair_scale = 0x1p15F;
  static std::uint32_t unpack_pair(std::uint32_t codes) {
    return (codes & 0x00080008) << 12 | (codes & 0x00070007) << 9;
  }
};

} // namespace tandem::ggml
