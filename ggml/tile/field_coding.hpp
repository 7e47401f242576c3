// The coding of formats that have a field of bits for each weight.
//
//   main     the low 2, 4, 8 or 16 bits of the codes
//   extra    their further 1 or 2 bits, if any
//   stream   the groups' scale and offset codes
// In a word of codes, even weights fill the low half and odd ones the high half, so that a shift
// and a mask yield a pair of f16s. Narrow codes, of up to 3 bits, are laid out as those of 4 with
// the gaps closed: two such words share a main one, and four an extra one.
#pragma once

#include "tile/lane_share.hpp"

#include <bit>
#include <type_traits>

namespace tandem::ggml::tuned {

template <class Format> class field_coding {
  static constexpr bool is_narrow = Format::code_bits < 4;
  static constexpr std::uint32_t main_bits = std::bit_floor(std::uint32_t{Format::code_bits}) & ~1U;
  static constexpr std::uint32_t extra_bits = Format::code_bits - main_bits;
  /// Of a code in the words that are worked on, and what is still to be added from the extra bits.
  static constexpr std::uint32_t word_bits = is_narrow ? 4 : main_bits;
  static constexpr std::uint32_t loose_bits = is_narrow ? 0 : extra_bits;
  static constexpr std::uint32_t loose_mask = (1U << loose_bits) - 1;
  static constexpr std::uint32_t group_bits = Format::scale_bits + Format::offset_bits;

public:
  static constexpr std::uint32_t main_words = 2 * main_bits;
  static constexpr std::uint32_t extra_words = 2 * extra_bits;
  static constexpr std::uint32_t stream_bits = 64 / Format::group_weights * group_bits;
  static constexpr bool is_signed = Format::rule != level_rule::biased;

  /// Calls `put(run, section, bit)` for what belongs to the lane's weight `own`.
  template <class Put> static void place(int in_block, std::uint32_t own, Put put) {
    if constexpr (Format::quantised) {
      const bit_field code = Format::code(in_block);
      if (main_bits != 0)
        put(code.low, section::main, main_bit_of(own));
      put(main_bits != 0 ? code.high : code.low, section::extra, extra_bit_of(own));
      if (in_block % Format::group_weights != 0)
        return;
      const int group = in_block / Format::group_weights;
      std::uint32_t bit = own / Format::group_weights * group_bits;
      for (const bit_field field : {Format::scale_code(group), Format::offset_code(group)}) {
        put(field.low, section::stream, bit);
        put(field.high, section::stream, bit + field.low.width);
        bit += field.low.width + field.high.width;
      }
    } else {
      put({0, 0, Format::code_bits}, section::main, main_bit_of(own));
    }
  }

  static std::uint32_t group_codes(const lane_share &share, std::uint32_t group) {
    return stream_bits == 0 ? 0 : share.stream >> group * group_bits;
  }

  /// Eight weights take two words of codes. This says which of them is in a byte.
  static constexpr std::uint32_t weight_of(std::uint32_t word, std::uint32_t byte) {
    if (Format::rule == level_rule::codebook)
      return 2 * byte + word;
    return byte / 2 + (word_bits == 8 ? 4 * word + byte % 2 * 2 : 2 * word + byte % 2 * 4);
  }

  /// Where nothing is to be added to them, high nibbles stay where they are.
  static constexpr float code_lift(std::uint32_t word) {
    return Format::rule == level_rule::biased && loose_bits == 0 && word == 1 ? 16 : 1;
  }

  static std::uint32_t code_bytes(const Format &format, const lane_share &share,
                                  std::uint32_t index) {
    if constexpr (Format::rule == level_rule::twos_complement) {
      return main_word(share, index);
    } else if constexpr (Format::rule == level_rule::codebook) {
      return look_up_four(format.levels, main_word(share, index / 2) >> index % 2 * 16);
    } else if constexpr (loose_bits == 0) {
      return main_word(share, index / 2) & 0xf * all_bytes << index % 2 * 4;
    } else {
      const std::uint32_t extra = extra_bits_of(share, index / 2 * 8 + weight_of(index % 2, 0), 4);
      return ext::mask_and_flip(extra, loose_mask * all_bytes << 4,
                                main_word(share, index / 2) >> index % 2 * 4 & 0xf * all_bytes);
    }
  }

  /// For a format of floats, the weights themselves.
  static f16x2 levels(const Format &format, const lane_share &share, std::uint32_t pair) {
    if constexpr (Format::quantised && !requires { Format::pair_scale; }) {
      // Signed levels are made into bytes from which 128 is to be taken.
      constexpr std::uint32_t zero = is_signed ? 0x80 : Format::zero;
      const std::uint32_t shift = is_signed ? 0 : code_bit(2 * pair, word_bits) % 8;
      return f16x2{codes_of(format, share, pair, shift)} -
             f16x2{carrier(shift) | zero * both_halves << shift};
    } else {
      const std::uint32_t bit = code_bit(2 * pair, word_bits);
      return floats_of(share.main[bit / 32], bit % 32);
    }
  }

private:
  /// Where in a lane's words a weight's code of `width` bits starts.
  static constexpr std::uint32_t code_bit(std::uint32_t weight, std::uint32_t width) {
    const std::uint32_t pairs_per_word = 16 / width;
    const std::uint32_t pair = weight / 2;
    return pair / pairs_per_word * 32 + weight % 2 * 16 + pair % pairs_per_word * width;
  }
  static constexpr std::uint32_t main_bit_of(std::uint32_t weight) {
    const std::uint32_t bit = code_bit(weight, word_bits);
    return is_narrow ? bit / 64 * 32 + bit % 32 + bit / 32 % 2 * 2 : bit;
  }
  static constexpr std::uint32_t extra_bit_of(std::uint32_t weight) {
    const std::uint32_t bit = code_bit(weight, 4);
    if (is_narrow)
      return bit / 128 * 32 + bit % 32 + bit / 32 % 4;
    // They lie in the same byte of a word as the weight's low four do.
    const std::uint32_t in_bytes = (bit / 32 * 2 + bit / 4 % 2) * extra_bits;
    return in_bytes / 8 * 32 + bit % 32 / 8 * 8 + in_bytes % 8;
  }

  static std::uint32_t main_word(const lane_share &share, std::uint32_t index) {
    if constexpr (!is_narrow) {
      return share.main[index];
    } else {
      const std::uint32_t low =
          main_bits == 0 ? 0 : share.main[index / 2] >> index % 2 * 2 & 0x33333333;
      if constexpr (extra_bits == 0)
        return low;
      else
        return ext::mask_and_flip(
            std::rotl(share.extra[index / 4], static_cast<int>(main_bits - index % 4)),
            0x11111111 << main_bits, low);
    }
  }

  static std::uint32_t small_floats_of(std::uint32_t word, std::uint32_t bit) {
    if constexpr (requires { Format::high_bytes; })
      return ext::permute_bytes(Format::high_bytes(word, bit % 8 != 0), 0,
                                bit < 8 ? 0x2404 : 0x3414);
    else
      return Format::unpack_pair(word >> bit);
  }

  static f16x2 floats_of(std::uint32_t word, std::uint32_t bit) {
    if constexpr (std::is_same_v<Format, f16>)
      return {word};
    else if constexpr (requires { Format::pair_scale; })
      return f16x2{small_floats_of(word, bit)} *
             ext::pack_halves(Format::pair_scale, Format::pair_scale);
    else
      return ext::pack_halves(Format::unpack(low_bits(word, word_bits)),
                              Format::unpack(low_bits(word >> 16, word_bits)));
  }

  static std::uint32_t look_up_four(const codebook &levels, std::uint32_t nibbles) {
    const std::uint32_t low =
        ext::permute_bytes(levels.words[0], levels.words[1], nibbles & 0x7777);
    const std::uint32_t high =
        ext::permute_bytes(levels.words[2], levels.words[3], nibbles & 0x7777);
    return ext::permute_bytes(low, high, ext::mask_and_flip(nibbles >> 1, 0x4444, 0x3210));
  }

  /// Two codes, `shift` bits up in the mantissas of their carrier.
  static std::uint32_t codes_of(const Format &format, const lane_share &share, std::uint32_t pair,
                                std::uint32_t shift) {
    const auto signed_bytes = [](std::uint32_t bytes) {
      return ext::mask_and_flip(bytes, 0xff * both_halves, carrier(0) | 0x80 * both_halves);
    };
    const std::uint32_t bit = code_bit(2 * pair, word_bits);
    const std::uint32_t word = main_word(share, bit / 32);
    if constexpr (Format::rule == level_rule::twos_complement) {
      return signed_bytes(word >> bit % 32);
    } else if constexpr (Format::rule == level_rule::codebook) {
      return signed_bytes(ext::permute_bytes(look_up_four(format.levels, word),
                                             look_up_four(format.levels, word >> 16),
                                             0x0400 + 0x0101 * (pair % 4)));
    } else {
      const std::uint32_t codes = ext::mask_and_flip(word >> (bit % 32 - shift),
                                                     0xf * both_halves << shift, carrier(shift));
      if constexpr (loose_bits == 0)
        return codes;
      const std::uint32_t to = shift + word_bits;
      return ext::mask_and_flip(extra_bits_of(share, 2 * pair, to), loose_mask * both_halves << to,
                                codes);
    }
  }

  /// The word with a weight's extra bits, shifted so that they start at bit `to`.
  static std::uint32_t extra_bits_of(const lane_share &share, std::uint32_t weight,
                                     std::uint32_t to) {
    const std::uint32_t from = extra_bit_of(weight);
    const std::uint32_t word = share.extra[from / 32];
    return from % 32 < to ? word << (to - from % 32) : word >> (from % 32 - to);
  }
};

} // namespace tandem::ggml::tuned
