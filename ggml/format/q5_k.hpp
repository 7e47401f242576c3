#pragma once

#include "format/q4_k.hpp"

namespace tandem::ggml {

struct q5_k : q4_k {
  static constexpr element_type type = element_type::q5_k;
  static constexpr int block_bytes = 176;
  static constexpr int code_bits = 5;

  static constexpr bit_field code(int weight) {
    return {nibble<32>(48, weight), {16 + weight % 32, weight / 32, 1}};
  }
};

} // namespace tandem::ggml
