#pragma once

#include "format/grid.hpp"

namespace tandem::ggml {

struct iq2_s : grid_format<iq2_s, 1024, 8> {
  static constexpr element_type type = element_type::iq2_s;
  static constexpr int block_bytes = 82;

  static constexpr bit_field entry(int index) {
    return {{2 + index, 0, 8}, {66 + index / 4, index % 4 * 2, 2}};
  }
  static octet_terms terms(const std::uint8_t *block, int octet) {
    return {half_at(block) / 8 * odd_number(nibble<1>(74, octet / 2).read(block)),
            block[34 + octet]};
  }
};

} // namespace tandem::ggml
