#pragma once

#include "format/octets.hpp"

namespace tandem::ggml {

/// Weights in E2M1, and for each sixteen of them a scale in E4M3 without a sign.
struct nvfp4 : octet_format {
  static constexpr element_type type = element_type::nvfp4;
  static constexpr int block_weights = 64;
  static constexpr int block_bytes = 36;

  static float weight(const std::uint8_t *block, int octet, int place) {
    const std::uint32_t code = block[4 + octet / 2 * 8 + place] >> octet % 2 * 4;
    return scale_of(block[octet / 2]) * level_of(code);
  }

  // Both kinds of number become halves by a shift, and are then off by a power of two.
  static float scale_of(std::uint32_t code) {
    constexpr std::uint32_t not_a_number = 0x7f;
    return code == not_a_number ? 0 : half_of((code & 0x7f) << 7) * 0x1p8F;
  }
  static float level_of(std::uint32_t code) {
    return half_of((code & 8) << 12 | (code & 7) << 9) * 0x1p14F;
  }
};

} // namespace tandem::ggml
