#pragma once

#include "format/grid.hpp"

namespace tandem::ggml {

/// Each 32 weights have four entries, and then a word of signs and scale.
struct iq2_xxs : grid_format<iq2_xxs, 256, 8> {
  static constexpr element_type type = element_type::iq2_xxs;
  static constexpr int block_bytes = 66;

  static constexpr bit_field entry(int index) { return {{2 + index / 4 * 8 + index % 4, 0, 8}}; }
  static octet_terms terms(const std::uint8_t *block, int octet) {
    return terms_in_word(half_at(block) / 8, block + 6 + octet / 4 * 8, octet);
  }
};

} // namespace tandem::ggml
