// The codes of a span, and those of its scales, as fields of bits in ggml's layout. Each class
// first fetches words, and later decodes them.
#pragma once

#include "format/format.hpp"
#include "tile/lane_share.hpp"
#include "tile/span.hpp"
#include "tile/word_run.hpp"

#include <numeric>

namespace tandem::ggml::tuned {

/// What the address of a row must be a multiple of.
constexpr int block_alignment(int block_bytes) { return std::gcd(block_bytes, 16); }

/// Gives each of the lowest four fields a byte.
template <int Width> std::uint32_t spread(std::uint32_t fields) {
  fields &= (1U << 4 * Width) - 1;
  fields |= fields << (8 - Width);
  return (fields | fields << 2 * (8 - Width)) & ((1U << Width) - 1) * all_bytes;
}

/// The low or the high bits of the codes.
template <class Format, bit_run bit_field::*Part> class code_part {
  static constexpr bit_run place_of(int weight) { return Format::code(weight).*Part; }
  static constexpr int width = place_of(0).width;

  /// How many weights in a row have their bits alike in consecutive bytes.
  static constexpr int alike = [] {
    int count = 1;
    while (count < int{span_length} && place_of(count).byte == place_of(0).byte + count)
      ++count;
    return count;
  }();
  /// Otherwise weights follow each other bit by bit.
  static constexpr bool is_bytewise = alike > 1;
  static_assert(is_bytewise || place_of(1).shift == width);

  static constexpr int run_weights = is_bytewise ? alike : span_length;
  static constexpr int alignment = [] {
    int found = block_alignment(Format::block_bytes);
    for (int weight = 0; weight < Format::block_weights; weight += run_weights)
      found = std::gcd(found, place_of(weight).byte);
    return found;
  }();
  static constexpr int run_words = is_bytewise ? run_weights / 4 : std::max(width, 1);
  static constexpr bool is_followed = [] {
    int end = 0;
    for (int weight = 0; weight < Format::block_weights; weight += run_weights)
      end = std::max(end, place_of(weight).byte + 4 * run_words);
    return end < Format::block_bytes;
  }();
  using run = word_run<run_words, alignment, is_followed>;
  /// Of the weights whose runs share their bytes.
  static constexpr int fetch_weights =
      run_weights < span_length && place_of(run_weights).byte == place_of(0).byte ? 2 * run_weights
                                                                                  : run_weights;

public:
  static constexpr bool has_one_shift = alike == span_length;
  static constexpr int fetched_words =
      width == 0 ? 0 : span_length / fetch_weights * run::fetched_words;

  code_part(const std::uint8_t *block, int first) : m_block(block), m_first(first) {}

  void fetch(std::uint32_t *to) const {
    if constexpr (width != 0)
#pragma unroll
      for (int weight = 0; weight < int{span_length}; weight += fetch_weights)
        run_of(weight).fetch(to + weight / fetch_weights * run::fetched_words);
  }

  /// Of the four weights from this one on, in a byte each.
  [[nodiscard]] std::uint32_t four(const std::uint32_t *fetched, int weight) const {
    if constexpr (width == 0)
      return 0;
    else if constexpr (is_bytewise)
      return in_bytes(fetched, weight, shift_of(weight)) & place_of(0).mask() * all_bytes;
    else
      return spread<width>(run_of(0).word(fetched, weight * width / 32, 0) >> weight * width % 32);
  }

  /// The same, but they keep their place in their bytes.
  [[nodiscard]] std::uint32_t four_in_place(const std::uint32_t *fetched, int weight) const {
    return in_bytes(fetched, weight, 0) & place_of(0).mask() * all_bytes << shift_of(weight);
  }

  [[nodiscard]] int shift_of(int weight) const {
    return place_of(m_first + weight / run_weights * run_weights).shift;
  }

private:
  [[nodiscard]] run run_of(int weight) const {
    return run(m_block + place_of(m_first + weight / fetch_weights * fetch_weights).byte);
  }
  [[nodiscard]] std::uint32_t in_bytes(const std::uint32_t *fetched, int weight, int shift) const {
    return run_of(weight).word(fetched + weight / fetch_weights * run::fetched_words,
                               weight % run_weights / 4, shift);
  }

  const std::uint8_t *m_block;
  int m_first;
};

/// The scale and the offset of each group of weights in a span.
template <class Format> class span_affines {
  /// Whether one load brings the factors and all codes of scales and offsets.
  static constexpr bool has_head = [] {
    bool fits = block_alignment(Format::block_bytes) == sizeof(half_span) &&
                Format::factors_at == 0 && Format::factor_bytes == 4;
    for (int group = 0; group < Format::block_weights / Format::group_weights; ++group)
      for (const bit_field &field : {Format::scale_code(group), Format::offset_code(group)})
        for (const bit_run &run : {field.low, field.high})
          fits = fits && run.word_bytes == 1 && run.byte >= 4 && run.byte < 16;
    return fits;
  }();
  static constexpr int groups = Format::group_weights < span_length ? 2 : 1;
  static constexpr int scales = Format::scale_code(0).low.width != 0 ? groups : 0;
  static constexpr int offsets = Format::offset_code(0).low.width != 0 ? groups : 0;

public:
  static constexpr int fetched_words = has_head ? 4 : 1 + scales + offsets;

  span_affines(const std::uint8_t *block, int first)
      : m_block(block), m_group(first / Format::group_weights) {}

  void fetch(std::uint32_t *to) const {
    if constexpr (has_head) {
      word_run<4, sizeof(half_span)>(m_block).fetch(to);
    } else {
      to[0] = factors_of<Format>(m_block);
#pragma unroll
      for (int i = 0; i < scales; ++i)
        to[1 + i] = Format::scale_code(m_group + i).read(m_block);
#pragma unroll
      for (int i = 0; i < offsets; ++i)
        to[1 + scales + i] = Format::offset_code(m_group + i).read(m_block);
    }
  }

  [[nodiscard]] affine of_half(const std::uint32_t *fetched, int half) const {
    const int i = half % groups;
    if constexpr (has_head) {
      const auto bits = [second = fetched[1], third = fetched[2],
                         fourth = fetched[3]](bit_run run) {
        const std::uint32_t word = run.byte < 8 ? second : run.byte < 12 ? third : fourth;
        return word >> (8 * (run.byte & 3) + run.shift) & run.mask();
      };
      const auto number = [&](bit_field field) {
        return bits(field.low) | bits(field.high) << field.low.width;
      };
      return Format::unpack(fetched[0], number(Format::scale_code(m_group + i)),
                            number(Format::offset_code(m_group + i)));
    } else {
      return Format::unpack(fetched[0], scales != 0 ? fetched[1 + i] : 0,
                            offsets != 0 ? fetched[1 + scales + i] : 0);
    }
  }

private:
  const std::uint8_t *m_block;
  int m_group;
};

} // namespace tandem::ggml::tuned
