// Reads spans of quantised weights in ggml's layout, four levels at a time. How follows from the
// format's description.
#pragma once

#include "format/format.hpp"
#include "tile/span.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace tandem::ggml::tuned {

using span_formats = decltype(without<format_list<f16, bf16, f8_e4m3>>(packable_formats{}));

/// What the address of a row must be a multiple of.
constexpr int block_alignment(int block_bytes) { return std::gcd(block_bytes, 16); }

template <class Format> class span_reader {
public:
  static constexpr bool has_halves = Format::group_weights < span_length;

  span_reader(const Format &format, const std::uint8_t *row, std::uint32_t span)
      : m_format(format), m_block(row + span / block_spans * Format::block_bytes),
        m_first(static_cast<int>(span % block_spans * span_length)) {}

  [[nodiscard]] weight_span read() const {
    const int group = m_first / Format::group_weights;
    const eight_words all = levels();
    return {{{{all[0], all[1], all[2], all[3]}}, {{all[4], all[5], all[6], all[7]}}},
            {group_affine<Format>(m_block, group),
             group_affine<Format>(m_block, group + (has_halves ? 1 : 0))}};
  }

private:
  using eight_words = std::array<std::uint32_t, 8>;
  using field_part = bit_run bit_field::*;

  static constexpr std::uint32_t block_spans = Format::block_weights / span_length;
  static constexpr std::uint32_t all_bytes = 0x01010101;
  static constexpr std::uint32_t top_bits = 0x80 * all_bytes;

  [[nodiscard]] eight_words levels() const {
    eight_words found;
    if constexpr (has_grid<Format>) {
#pragma unroll
      for (int octet = 0; octet < 4; ++octet)
        read_octet(m_first / 8 + octet, &found[2 * octet]);
    } else if constexpr (computes_codes<Format>) {
#pragma unroll
      for (int i = 0; i < 8; ++i)
        found[i] = levels_of(Format::four_codes(m_block, m_first + 4 * i));
    } else {
      const eight_words low = read_part<&bit_field::low>(), high = read_part<&bit_field::high>();
#pragma unroll
      for (int i = 0; i < 8; ++i)
        found[i] = levels_of(low[i] | high[i] << Format::code(0).low.width);
    }
    return found;
  }

  [[nodiscard]] std::uint32_t levels_of(std::uint32_t codes) const {
    namespace ext = sycl::ext::tandem;
    if constexpr (has_codebook<Format>) {
      const std::uint32_t (&book)[4] = m_format.levels.words;
      const std::uint32_t places = codes & 7 * all_bytes;
      const std::uint32_t nibbles = ext::permute_bytes(places | places >> 4, 0, 0x4420);
      const std::uint32_t is_high = ext::spread_signs(codes << 4);
      return (ext::permute_bytes(book[0], book[1], nibbles) & ~is_high) |
             (ext::permute_bytes(book[2], book[3], nibbles) & is_high);
    } else if constexpr (Format::zero != 0) {
      return (codes + (0x80 - Format::zero) * all_bytes) ^ top_bits;
    } else {
      return codes;
    }
  }

  void read_octet(int octet, std::uint32_t *to) const {
    namespace ext = sycl::ext::tandem;
    if constexpr (Format::entry_weights == 8) {
      const auto both = ext::load_read_only(reinterpret_cast<const vec<std::uint32_t, 2> *>(
          m_format.grid + 2 * Format::entry(octet).read(m_block)));
      std::copy_n(both.at, 2, to);
    } else {
#pragma unroll
      for (int i = 0; i < 2; ++i)
        to[i] = ext::load_read_only(m_format.grid + Format::entry(2 * octet + i).read(m_block));
    }
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      if constexpr (Format::sign_bits != 0) {
        std::uint32_t signs = Format::signs(octet).read(m_block);
        if (Format::sign_bits == 7)
          signs |= static_cast<std::uint32_t>(__builtin_popcount(signs)) << 7;
        // No level of such a grid is zero, so nothing carries into the next byte.
        const std::uint32_t ones = spread<1>(signs >> 4 * i);
        to[i] = (to[i] ^ ones * 0xff) + ones;
      } else {
        constexpr int octets = Format::group_weights / 8;
        const std::uint32_t parts = Format::offset_code(octet / octets).read(m_block);
        const std::uint32_t is_lower = parts >> octet % octets * Format::offset_bits / octets & 1;
        to[i] = ((to[i] ^ top_bits) - is_lower * 2 * all_bytes) ^ top_bits;
      }
    }
  }

  /// Gives each of the lowest four fields a byte.
  template <int Width> static std::uint32_t spread(std::uint32_t fields) {
    fields &= (1U << 4 * Width) - 1;
    fields |= fields << (8 - Width);
    return (fields | fields << 2 * (8 - Width)) & ((1U << Width) - 1) * all_bytes;
  }

  /// How many weights in a row have their bits alike in consecutive bytes.
  static constexpr int run_weights(field_part part) {
    int count = 1;
    while (count < int{span_length} &&
           (Format::code(count).*part).byte == (Format::code(0).*part).byte + count)
      ++count;
    return count;
  }

  /// Of the bits of every `step`-th weight.
  static constexpr int alignment_of(field_part part, int step) {
    int alignment = block_alignment(Format::block_bytes);
    for (int weight = 0; weight < Format::block_weights; weight += step)
      alignment = std::gcd(alignment, (Format::code(weight).*part).byte);
    return alignment;
  }

  /// The low or the high bits of the codes, in a byte each.
  template <field_part Part> [[nodiscard]] eight_words read_part() const {
    constexpr int width = (Format::code(0).*Part).width;
    constexpr int run = run_weights(Part);
    eight_words found{};
    if constexpr (run > 1) {
#pragma unroll
      for (int first = 0; first < int{span_length}; first += run) {
        const bit_run where = Format::code(m_first + first).*Part;
        const auto words = load_words<run / 4, alignment_of(Part, run)>(m_block + where.byte);
#pragma unroll
        for (int i = 0; i < run / 4; ++i)
          found[first / 4 + i] = words[i] >> where.shift & where.mask() * all_bytes;
      }
    } else if constexpr (width != 0) {
      static_assert((Format::code(1).*Part).shift == width, "weights follow each other bit by bit");
      const auto words = load_words<width, alignment_of(Part, span_length)>(
          m_block + (Format::code(m_first).*Part).byte);
#pragma unroll
      for (int i = 0; i < 8; ++i)
        found[i] = spread<width>(words[i * width / 8] >> i * 4 * width % 32);
    }
    return found;
  }

  /// It loads no word that has none of the bytes.
  template <int Count, int Alignment>
  static std::array<std::uint32_t, Count> load_words(const std::uint8_t *bytes) {
    using sycl::ext::tandem::load_read_only;
    std::array<std::uint32_t, Count> words;
    if constexpr (Alignment >= 4) {
      constexpr int width = std::min(Alignment / 4, Count);
#pragma unroll
      for (int i = 0; i < Count; i += width)
        std::copy_n(
            load_read_only(reinterpret_cast<const vec<std::uint32_t, width> *>(bytes + 4 * i)).at,
            width, &words[i]);
    } else {
      const auto skipped = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(bytes) % 4);
      const auto *const first = reinterpret_cast<const std::uint32_t *>(bytes - skipped);
      std::uint32_t low = load_read_only(first);
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        const std::uint32_t high = load_read_only(first + i + (i + 1 < Count || skipped != 0));
        words[i] = __builtin_elementwise_fshr(high, low, 8 * skipped);
        low = high;
      }
    }
    return words;
  }

  const Format &m_format;
  const std::uint8_t *m_block;
  int m_first;
};

} // namespace tandem::ggml::tuned
