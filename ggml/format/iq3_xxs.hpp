#pragma once

#include "format/grid.hpp"

namespace tandem::ggml {

struct iq3_xxs : grid_format<iq3_xxs, 256, 4> {
  static constexpr element_type type = element_type::iq3_xxs;
  static constexpr int block_bytes = 98;

  static constexpr bit_field entry(int index) { return {{2 + index, 0, 8}}; }
  static octet_terms terms(const std::uint8_t *block, int octet) {
    return terms_in_word(half_at(block) / 4, block + 66 + octet / 4 * 4, octet);
  }
};

} // namespace tandem::ggml
