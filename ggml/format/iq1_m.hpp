#pragma once

#include "format/grid.hpp"

namespace tandem::ggml {

/// The block ends with four times 16 bits: four scales, and on top a quarter of the factor.
struct iq1_m : grid_format<iq1_m, 2048, 8> {
  static constexpr element_type type = element_type::iq1_m;
  static constexpr int block_bytes = 56;

  static constexpr bit_field entry(int index) {
    return {{index, 0, 8}, {32 + index / 2, index % 2 * 4, 3}};
  }
  static octet_terms terms(const std::uint8_t *block, int octet) {
    std::uint32_t factor = 0;
    for (int quarter = 0; quarter < 4; ++quarter)
      factor |= factor_bits(quarter).read(block) << 4 * quarter;
    const std::uint32_t scale = short_at(block + 48 + octet / 8 * 2) >> octet / 2 % 4 * 3 & 7;
    const bool is_lowered = (nibble<1>(32, octet).read(block) & 8) != 0;
    return {half_of(factor) * odd_number(scale), 0, is_lowered ? -0.125F : 0.125F};
  }
  static void write_factor(std::uint8_t *block, std::uint16_t factor) {
    for (int quarter = 0; quarter < 4; ++quarter)
      factor_bits(quarter).add(block, factor >> 4 * quarter);
  }

private:
  static constexpr bit_run factor_bits(int quarter) { return {49 + 2 * quarter, 4, 4}; }
};

} // namespace tandem::ggml
