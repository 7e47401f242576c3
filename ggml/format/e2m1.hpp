#pragma once

#include "format/block.hpp"

namespace tandem::ggml {

/// Blocks of four-bit floats. The levels are twice their values, and so are whole.
struct e2m1_block : block_defaults {
  static constexpr int code_bits = 4;
  static constexpr level_rule rule = level_rule::codebook;
  codebook levels{{0x03020100, 0x0c080604, 0xfdfeff00, 0xf4f8fafc}};

  /// Shifts turn the low or the high code of each byte into the high byte of an f16, which is
  /// `pair_scale` times below its level.
  static constexpr float pair_scale = 0x1p15F;
  static std::uint32_t high_bytes(std::uint32_t codes, bool of_high_codes) {
    return of_high_codes ? (codes & 0x80808080) | (codes >> 3 & 0x0e0e0e0e)
                         : (codes << 4 & 0x80808080) | (codes << 1 & 0x0e0e0e0e);
  }
};

} // namespace tandem::ggml
