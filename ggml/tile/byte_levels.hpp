// A format's codes as the signed bytes that meet `byte_tokens`.
#pragma once

#include "tile/byte_tokens.hpp"

namespace tandem::ggml::tuned {

/// Levels fill their bytes where that is free, as a matmul's sums lose their lowest bit or two.
template <class Format> class byte_levels {
public:
  /// A word of eight weights, in the tokens' order, from the two words of their codes. `tops`
  /// is the top bit of each byte. In a register, it can share an instruction with a mask.
  static std::uint32_t four(std::uint32_t first, std::uint32_t second, std::uint32_t word,
                            std::uint32_t tops) {
    constexpr std::uint32_t selectors[2] = {selector_of(0), selector_of(1)};
    first = levels_of<0>(first, tops);
    second = levels_of<1>(second, tops);
    if constexpr (selectors[0] == 0x3210 && selectors[1] == 0x7654)
      return word == 0 ? first : second;
    return ext::permute_bytes(first, second, selectors[word]);
  }

  /// That of these levels.
  static affine adjusted(affine of_format) {
    constexpr float centre_level = centre() - Format::zero;
    return {of_format.scale * (1.0F / (1 << lift())),
            Format::has_offset ? of_format.offset + centre_level * of_format.scale : 0};
  }

private:
  using coding = coding_of<Format>;
  static constexpr bool is_biased = Format::rule == level_rule::biased;

  static constexpr std::uint32_t code_bits() {
    if constexpr (computes_codes<Format>)
      return std::bit_width(2U * Format::zero);
    else if constexpr (is_biased)
      return Format::code_bits;
    else
      return 8;
  }
  /// The code that becomes zero.
  static constexpr int centre() {
    return is_biased && Format::has_offset ? 1 << (code_bits() - 1) : Format::zero;
  }
  static constexpr std::uint32_t lift() {
    return is_biased ? (centre() == 1 << (code_bits() - 1) ? 8 : 7) - code_bits() : 0;
  }

  template <std::uint32_t Word>
  static std::uint32_t levels_of(std::uint32_t codes, std::uint32_t tops) {
    if constexpr (is_biased) {
      constexpr int left = int{lift()} - (coding::code_lift(Word) == 1 ? 0 : 4);
      codes = codes << std::max(left, 0) >> std::max(-left, 0);
      return (codes + (0x80 - (centre() << lift())) * all_bytes) ^ tops;
    }
    return codes;
  }

  static constexpr std::uint32_t selector_of(std::uint32_t word) {
    std::uint32_t selector = 0;
    for (std::uint32_t to = 0; to < 4; ++to)
      for (std::uint32_t from = 0; from < 8; ++from)
        if (coding::weight_of(from / 4, from % 4) == byte_tokens::element_of(word, to))
          selector |= from << 4 * to;
    return selector;
  }
};

} // namespace tandem::ggml::tuned
