#pragma once

#include "format/e2m1.hpp"

namespace tandem::ggml {

/// Weights in E2M1, and for each sixteen of them a scale in E4M3 without a sign.
struct nvfp4 : e2m1_block {
  static constexpr element_type type = element_type::nvfp4;
  static constexpr int block_weights = 64;
  static constexpr int block_bytes = 36;
  static constexpr int group_weights = 16;
  static constexpr int scale_bits = 8;
  static constexpr int factor_bytes = 0;

  static constexpr bit_field code(int weight) { return {nibble<8>(4, weight)}; }
  static constexpr bit_field scale_code(int group) { return {{group, 0, 8}}; }
  static affine unpack(std::uint32_t /*factors*/, std::uint32_t scale, std::uint32_t /*offset*/) {
    return {scale_of(scale) / 2};
  }

  // Both kinds of number become f16 by a shift, and are then off by a power of two.
  static float scale_of(std::uint32_t code) {
    constexpr std::uint32_t not_a_number = 0x7f;
    return code == not_a_number ? 0 : f16_of((code & 0x7f) << 7) * 0x1p8F;
  }
  static float level_of(std::uint32_t code) {
    return f16_of(high_bytes(code, false) << 8) * 0x1p14F;
  }
};

} // namespace tandem::ggml
