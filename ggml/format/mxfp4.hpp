#pragma once

#include "format/e2m1.hpp"

namespace tandem::ggml {

struct mxfp4 : e2m1_block {
  static constexpr element_type type = element_type::mxfp4;
  static constexpr int block_weights = 32;
  static constexpr int block_bytes = 17;
  static constexpr int factor_bytes = 1;

  static constexpr bit_field code(int weight) { return {nibble<16>(1, weight)}; }
  /// Two to the power of `factors - 128`.
  static affine unpack(std::uint32_t factors, std::uint32_t /*scale*/, std::uint32_t /*offset*/) {
    return {__builtin_bit_cast(float, factors < 2 ? 0x200000U << factors : (factors - 1) << 23)};
  }
};

} // namespace tandem::ggml
