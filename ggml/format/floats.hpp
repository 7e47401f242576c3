#pragma once

#include "format/block.hpp"

namespace tandem::ggml {

/// A format whose block is one floating-point number.
template <element_type Type, class Bits> struct float_format : block_defaults {
  using bits = Bits;
  static constexpr element_type type = Type;
  static constexpr bool quantised = false;
  static constexpr int block_weights = 1;
  static constexpr int block_bytes = sizeof(Bits);
  static constexpr int code_bits = 8 * block_bytes;
  static constexpr int factor_bytes = 0;
};

struct f32 : float_format<element_type::f32, float> {
  static float unpack(float value) { return value; }
};

struct f16 : float_format<element_type::f16, std::uint16_t> {
  static float unpack(std::uint16_t code) { return half_of(code); }
};

struct bf16 : float_format<element_type::bf16, std::uint16_t> {
  static float unpack(std::uint16_t code) {
    return __builtin_bit_cast(float, std::uint32_t{code} << 16);
  }
};

} // namespace tandem::ggml
