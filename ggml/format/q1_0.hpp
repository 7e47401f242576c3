#pragma once

#include "format/octets.hpp"

namespace tandem::ggml {

struct q1_0 : octet_format {
  static constexpr element_type type = element_type::q1_0;
  static constexpr int block_weights = 128;
  static constexpr int block_bytes = 18;

  static float weight(const std::uint8_t *block, int octet, int place) {
    return (block[2 + octet] >> place & 1) != 0 ? half_at(block) : -half_at(block);
  }
};

} // namespace tandem::ggml
