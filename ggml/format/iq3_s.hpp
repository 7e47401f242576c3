#pragma once

#include "format/grid.hpp"

namespace tandem::ggml {

struct iq3_s : grid_format<iq3_s, 512, 4> {
  static constexpr element_type type = element_type::iq3_s;
  static constexpr int block_bytes = 110;

  static constexpr bit_field entry(int index) {
    return {{2 + index, 0, 8}, {66 + index / 8, index % 8, 1}};
  }
  static octet_terms terms(const std::uint8_t *block, int octet) {
    return {half_at(block) * odd_number(nibble<1>(106, octet / 4).read(block)), block[74 + octet]};
  }
};

} // namespace tandem::ggml
