#pragma once

#include "format/grid.hpp"

namespace tandem::ggml {

struct iq2_xs : grid_format<iq2_xs, 512, 8> {
  static constexpr element_type type = element_type::iq2_xs;
  static constexpr int block_bytes = 74;

  static constexpr bit_field entry(int index) {
    return {{2 + 2 * index, 0, 8}, {3 + 2 * index, 0, 1}};
  }
  static octet_terms terms(const std::uint8_t *block, int octet) {
    return {half_at(block) / 8 * odd_number(nibble<1>(66, octet / 2).read(block)),
            with_parity(block[3 + 2 * octet] >> 1)};
  }
};

} // namespace tandem::ggml
