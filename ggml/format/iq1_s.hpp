#pragma once

#include "format/grid.hpp"

namespace tandem::ggml {

/// Each 32 weights have 16 bits for the high bits of their entries, their scale and their shift.
struct iq1_s : grid_format<iq1_s, 2048, 8> {
  static constexpr element_type type = element_type::iq1_s;
  static constexpr int block_bytes = 50;

  static void write_first_entry(std::uint8_t *block, std::uint32_t entry) {
    bit_field{{2, 0, 8}, {34, 0, 3}}.add(block, entry);
  }
  static std::uint32_t read_entry(const std::uint8_t *block, int index) {
    return block[2 + index] | (shared_bits(block, index) >> index % 4 * 3 & 7) << 8;
  }
  static octet_terms terms(const std::uint8_t *block, int octet) {
    const std::uint32_t bits = shared_bits(block, octet);
    return {half_at(block) * odd_number(bits >> 12 & 7), 0, bits >> 15 != 0 ? -0.125F : 0.125F};
  }

private:
  static std::uint32_t shared_bits(const std::uint8_t *block, int octet) {
    return short_at(block + 34 + octet / 4 * 2);
  }
};

} // namespace tandem::ggml
