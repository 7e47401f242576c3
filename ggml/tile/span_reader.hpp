// Reads spans of quantised weights in ggml's layout, four levels at a time. How follows from the
// format's description.
//
// Fetching is a step of its own. To save registers, compilers would otherwise wait for one load
// before they start the next.
#pragma once

#include "tile/span_fields.hpp"

#include <array>
#include <bit>

namespace tandem::ggml::tuned {

using span_formats = decltype(without<format_list<f16, bf16, f8_e4m3>>(packable_formats{}));

inline constexpr std::uint32_t top_bits = 0x80 * all_bytes;

/// Has room for any format's span.
using fetched_span = std::array<std::uint32_t, 24>;

/// The levels of a format with a field of bits for each weight.
template <class Format> class field_levels {
  using low_part = code_part<Format, &bit_field::low>;
  using high_part = code_part<Format, &bit_field::high>;

  static_assert(Format::zero == 0 || !Format::has_offset);
  static constexpr bool is_biased = Format::rule == level_rule::biased;
  /// With such a code in a byte's top bits, flipping the highest takes the zero off.
  static constexpr bool is_centred =
      is_biased && Format::zero == 1 << (Format::code_bits - 1) && high_part::fetched_words == 0;
  static constexpr bool stays_in_place = is_biased && Format::has_offset && Format::zero == 0 &&
                                         low_part::has_one_shift && high_part::fetched_words == 0;

public:
  static constexpr int fetched_words = low_part::fetched_words + high_part::fetched_words;
  /// Whether the zero is left to the offset.
  static constexpr bool keeps_zero = Format::zero != 0 && !is_centred;

  field_levels(const std::uint8_t *block, int first) : m_low(block, first), m_high(block, first) {}

  void fetch(std::uint32_t *to) const {
    m_low.fetch(to);
    m_high.fetch(to + low_part::fetched_words);
  }

  [[nodiscard]] std::uint32_t four(const Format &format, const std::uint32_t *fetched,
                                   int weight) const {
    if constexpr (stays_in_place)
      return m_low.four_in_place(fetched, weight) ^ (reaches_top_bit() ? top_bits : 0);
    const std::uint32_t codes =
        m_low.four(fetched, weight) | m_high.four(fetched + low_part::fetched_words, weight)
                                          << Format::code(0).low.width;
    if constexpr (has_codebook<Format>)
      return look_up(format.levels, codes);
    else if constexpr (is_centred)
      return codes << (8 - Format::code_bits) ^ top_bits;
    else
      return codes;
  }

  /// Makes up for where `four` leaves the codes.
  [[nodiscard]] affine adjusted(affine of_codes) const {
    if constexpr (stays_in_place) {
      constexpr int bias = 127, fraction_bits = 23;
      const float scale =
          of_codes.scale * std::bit_cast<float>((bias - m_low.shift_of(0)) << fraction_bits);
      return {scale, of_codes.offset + scale * (reaches_top_bit() ? 128.0F : 0)};
    }
    if constexpr (keeps_zero)
      return {of_codes.scale, of_codes.scale * -Format::zero};
    return {of_codes.scale * (is_centred ? 1.0F / (1 << (8 - Format::code_bits)) : 1),
            of_codes.offset};
  }

private:
  [[nodiscard]] bool reaches_top_bit() const { return m_low.shift_of(0) + Format::code_bits == 8; }

  static std::uint32_t look_up(const codebook &book, std::uint32_t codes) {
    namespace ext = sycl::ext::tandem;
    const std::uint32_t places = codes & 7 * all_bytes;
    const std::uint32_t nibbles = ext::permute_bytes(places | places >> 4, 0, 0x4420);
    const std::uint32_t is_high = ext::spread_signs(codes << 4);
    return (ext::permute_bytes(book.words[0], book.words[1], nibbles) & ~is_high) |
           (ext::permute_bytes(book.words[2], book.words[3], nibbles) & is_high);
  }

  low_part m_low;
  high_part m_high;
};

/// Of one that computes its codes.
template <class Format> struct computed_levels {
  static constexpr int fetched_words = span_length / 4;

  const std::uint8_t *block;
  int first;

  void fetch(std::uint32_t *to) const {
#pragma unroll
    for (int i = 0; i < fetched_words; ++i)
      to[i] = Format::four_codes(block, first + 4 * i);
  }
  [[nodiscard]] static std::uint32_t four(const Format & /*format*/, const std::uint32_t *fetched,
                                          int weight) {
    return (fetched[weight / 4] + (0x80 - Format::zero) * all_bytes) ^ top_bits;
  }
  [[nodiscard]] static affine adjusted(affine of_codes) { return of_codes; }
};

/// Of one with a grid. It fetches the numbers of the entries, and a word for each octet's signs or
/// offset.
template <class Format> struct grid_levels {
  static constexpr int entries = span_length / Format::entry_weights;
  static constexpr int fetched_words = entries + span_octets;

  const std::uint8_t *block;
  int first;

  void fetch(std::uint32_t *to) const {
#pragma unroll
    for (int i = 0; i < entries; ++i)
      to[i] = Format::entry(first / Format::entry_weights + i).read(block);
#pragma unroll
    for (int i = 0; i < int{span_octets}; ++i) {
      const int octet = first / 8 + i;
      if constexpr (Format::sign_bits != 0) {
        to[entries + i] = Format::signs(octet).read(block);
      } else {
        constexpr int octets = Format::group_weights / 8;
        to[entries + i] = Format::offset_code(octet / octets).read(block) >>
                          i % octets * Format::offset_bits / octets;
      }
    }
  }

  [[nodiscard]] static std::uint32_t four(const Format &format, const std::uint32_t *fetched,
                                          int weight) {
    using entry = vec<std::uint32_t, Format::entry_weights / 4>;
    const std::uint32_t levels =
        sycl::ext::tandem::load_read_only(reinterpret_cast<const entry *>(format.grid) +
                                          fetched[weight / Format::entry_weights])
            .at[weight % Format::entry_weights / 4];
    std::uint32_t bits = fetched[entries + weight / 8];
    if constexpr (Format::sign_bits == 0)
      return ((levels ^ top_bits) - (bits & 1) * 2 * all_bytes) ^ top_bits;
    if (Format::sign_bits == 7)
      bits |= static_cast<std::uint32_t>(__builtin_popcount(bits)) << 7;
    // No level of such a grid is zero, so nothing carries into the next byte.
    const std::uint32_t ones = spread<1>(bits >> weight % 8);
    return (levels ^ ones * 0xff) + ones;
  }
  [[nodiscard]] static affine adjusted(affine of_codes) { return of_codes; }
};

template <class Format> class span_reader {
  using levels = std::conditional_t<
      has_grid<Format>, grid_levels<Format>,
      std::conditional_t<computes_codes<Format>, computed_levels<Format>, field_levels<Format>>>;
  static constexpr std::uint32_t block_spans = Format::block_weights / span_length;

public:
  static constexpr bool has_halves = Format::group_weights < span_length;
  static constexpr bool has_offset =
      Format::has_offset || requires { requires levels::keeps_zero; };
  static constexpr int fetched_words = levels::fetched_words + span_affines<Format>::fetched_words;
  static_assert(fetched_words <= std::tuple_size_v<fetched_span>);

  span_reader(const std::uint8_t *row, std::uint32_t span)
      : m_levels{block_of(row, span), first_of(span)},
        m_affines(block_of(row, span), first_of(span)) {}

  void fetch(std::uint32_t *to) const {
    m_affines.fetch(to + levels::fetched_words);
    m_levels.fetch(to);
  }

  [[nodiscard]] weight_span decode(const Format &format, const std::uint32_t *fetched) const {
    weight_span found;
#pragma unroll
    for (int i = 0; i < int{span_length} / 4; ++i)
      found.levels[i / 4].at[i % 4] = m_levels.four(format, fetched, 4 * i);
#pragma unroll
    for (int half = 0; half < 2; ++half)
      found.halves[half] =
          m_levels.adjusted(m_affines.of_half(fetched + levels::fetched_words, half));
    return found;
  }

private:
  static const std::uint8_t *block_of(const std::uint8_t *row, std::uint32_t span) {
    return row + span / block_spans * Format::block_bytes;
  }
  static int first_of(std::uint32_t span) {
    return static_cast<int>(span % block_spans * span_length);
  }

  levels m_levels;
  span_affines<Format> m_affines;
};

} // namespace tandem::ggml::tuned
