// The IQ1, IQ2 and IQ3 formats, whose codes choose four or eight levels at once from a grid.
#pragma once

#include "format/octets.hpp"

namespace tandem::ggml {

/// A weight is scale * (level + shift), negated if its bit of `signs` is set.
struct octet_terms {
  float scale;
  std::uint32_t signs = 0;
  float shift = 0;
};

inline float odd_number(std::uint32_t code) { return static_cast<float>(2 * code + 1); }

/// Adds to seven signs the eighth, which makes the count of minuses even.
inline std::uint32_t with_parity(std::uint32_t signs) {
  return signs | static_cast<std::uint32_t>(__builtin_popcount(signs)) << 7;
}

/// For four octets that share a word: seven signs for each, and then their scale.
inline octet_terms terms_in_word(float factor, const std::uint8_t *address, int octet) {
  const std::uint32_t word = short_at(address) | short_at(address + 2) << 16;
  return {factor * odd_number(word >> 28), with_parity(word >> octet % 4 * 7 & 127)};
}

/// `Format` says where the number of each `entry` of a block lies, and gives each octet's `terms`.
template <class Format, int Entries, int EntryWeights> struct grid_format : octet_format {
  static constexpr int block_weights = 256;
  static constexpr int entries = Entries;
  static constexpr int entry_weights = EntryWeights;
  const std::uint32_t *grid = nullptr; ///< The entries' levels, as signed bytes.

  static std::uint32_t read_entry(const std::uint8_t *block, int index) {
    return Format::entry(index).read(block);
  }
  static void write_first_entry(std::uint8_t *block, std::uint32_t entry) {
    Format::entry(0).add(block, entry);
  }
  static void write_factor(std::uint8_t *block, std::uint16_t factor) {
    __builtin_memcpy(block, &factor, sizeof factor);
  }

  float weight(const std::uint8_t *block, int octet, int place) const {
    const int half = place / 4;
    const std::uint32_t word = EntryWeights == 8 ? 2 * Format::read_entry(block, octet) + half
                                                 : Format::read_entry(block, 2 * octet + half);
    const auto level = static_cast<float>(static_cast<std::int8_t>(grid[word] >> place % 4 * 8));
    const octet_terms terms = Format::terms(block, octet);
    const float value = terms.scale * (level + terms.shift);
    return (terms.signs >> place & 1) != 0 ? -value : value;
  }
};

template <class Format>
concept has_grid = requires { Format::entries; };

} // namespace tandem::ggml
