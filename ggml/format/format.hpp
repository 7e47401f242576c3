// The list of weight formats, and reading them as ggml stores them.
//
// A format is a small value: kernels capture the one that `visit_format` hands out, because some
// carry a codebook or a grid.
#pragma once

#include "format/floats.hpp"
#include "format/iq1_m.hpp"
#include "format/iq1_s.hpp"
#include "format/iq2_s.hpp"
#include "format/iq2_xs.hpp"
#include "format/iq2_xxs.hpp"
#include "format/iq3_s.hpp"
#include "format/iq3_xxs.hpp"
#include "format/iq4_nl.hpp"
#include "format/iq4_xs.hpp"
#include "format/mxfp4.hpp"
#include "format/nvfp4.hpp"
#include "format/q1_0.hpp"
#include "format/q2_0.hpp"
#include "format/q2_k.hpp"
#include "format/q3_k.hpp"
#include "format/q4_0.hpp"
#include "format/q4_1.hpp"
#include "format/q4_k.hpp"
#include "format/q5_0.hpp"
#include "format/q5_1.hpp"
#include "format/q5_k.hpp"
#include "format/q6_k.hpp"
#include "format/q8_0.hpp"
#include "format/tq1_0.hpp"
#include "format/tq2_0.hpp"

#include <cstdint>
#include <type_traits>

namespace tandem::ggml {

template <class... Formats> struct format_list {
  template <class... More> using with = format_list<Formats..., More...>;
  template <class Format> static constexpr bool has = (std::is_same_v<Format, Formats> || ...);
  template <class... More> with<More...> operator+(format_list<More...> /*more*/) const;
};

/// Only its type is of use: the formats that `Dropped` lacks.
template <class Dropped, class... Formats>
auto without(format_list<Formats...> /*formats*/) -> decltype((
    std::conditional_t<Dropped::template has<Formats>, format_list<>, format_list<Formats>>{} +
    ...));

/// Those that get tuned kernels. The build reads this list.
using packable_formats =
    format_list<f16, bf16, f8_e4m3, q1_0, q2_0, q4_0, q4_1, q5_0, q5_1, q8_0, q2_k, q3_k, q4_k,
                q5_k, q6_k, iq1_s, iq1_m, iq2_xxs, iq2_xs, iq2_s, iq3_xxs, iq3_s, iq4_nl, iq4_xs,
                tq1_0, tq2_0, mxfp4, nvfp4>;

using weight_formats = packable_formats::with<f32>;

template <class Format>
concept has_codebook = Format::rule == level_rule::codebook;

/// Each format's value. `learn_codebooks` completes those whose codebook is the host's.
template <class Format> inline Format format_value{};

template <class Visitor, class... Formats>
bool visit_format(format_list<Formats...> /*formats*/, element_type type, Visitor &&visitor) {
  return ((Formats::type == type && (visitor(Formats{format_value<Formats>}), true)) || ...);
}

template <class List> bool is_among(List formats, element_type type) {
  return visit_format(formats, type, [](const auto &) {});
}

/// Calls `visitor(format)`. Returns false if `type` is no weight format.
template <class Visitor> bool visit_format(element_type type, Visitor &&visitor) {
  return visit_format(weight_formats{}, type, visitor);
}

/// Where four bits of a block's factors lie.
template <class Format> constexpr bit_run factor_nibble(int index) {
  if constexpr (requires { Format::factor_nibble; })
    return Format::factor_nibble(index);
  else
    return nibble<1>(Format::factors_at, index);
}

template <class Format> std::uint32_t factors_of(const std::uint8_t *block) {
  std::uint32_t factors = 0;
  if constexpr (requires { Format::factor_nibble; }) {
    for (int i = 0; i < 2 * Format::factor_bytes; ++i)
      factors |= Format::factor_nibble(i).read(block) << 4 * i;
  } else if constexpr (Format::factor_bytes == 1) {
    factors = block[Format::factors_at];
  } else if constexpr (Format::factor_bytes != 0) {
    __builtin_memcpy(&factors, __builtin_assume_aligned(block + Format::factors_at, 2),
                     Format::factor_bytes);
  }
  return factors;
}

template <class Format> affine group_affine(const std::uint8_t *block, int group) {
  return Format::unpack(factors_of<Format>(block), Format::scale_code(group).read(block),
                        Format::offset_code(group).read(block));
}

template <class Format> int level_of(const Format &format, std::uint32_t code) {
  if constexpr (Format::rule == level_rule::codebook)
    return format.levels[code];
  else if constexpr (Format::rule == level_rule::twos_complement)
    return static_cast<std::int8_t>(code);
  else
    return static_cast<int>(code) - Format::zero;
}

/// Of the weight `start + i`, which is in the same aligned run of 16 as `start`.
template <class Format>
int level_at(const Format &format, const std::uint8_t *block, int start, int i) {
  if constexpr (has_grid<Format>) {
    return format.level(block, start / 8 + i / 8, start % 8 + i % 8);
  } else if constexpr (computes_codes<Format>) {
    return level_of(format,
                    Format::four_codes(block, (start + i) / 4 * 4) >> (start + i) % 4 * 8 & 0xff);
  } else if constexpr (Format::code(15).low.byte == Format::code(0).low.byte + 15) {
    // The low bits of a run lie alike in consecutive bytes, which the compiler would not see.
    const bit_run first = Format::code(start).low;
    const bit_field code{{first.byte + i, first.shift, first.width}, Format::code(start + i).high};
    return level_of(format, code.read(block));
  } else {
    return level_of(format, Format::code(start + i).read(block));
  }
}

/// Reads `Count` weights from `first` on, which is a multiple of `Count`.
template <class Format, int Count>
void unpack_run(const Format &format, const std::uint8_t *row, std::int64_t first,
                float (&weights)[Count]) {
  static_assert(16 % Count == 0);
  if constexpr (Format::quantised) {
    const auto position = static_cast<std::uint64_t>(first);
    const std::uint8_t *block = row + position / Format::block_weights * Format::block_bytes;
    const auto start = static_cast<int>(position % Format::block_weights / Count * Count);
    const affine group = group_affine<Format>(block, start / Format::group_weights);
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const float scaled = group.scale * static_cast<float>(level_at(format, block, start, i));
      weights[i] = Format::has_offset ? scaled + group.offset : scaled;
    }
  } else {
    for (int i = 0; i < Count; ++i)
      weights[i] = Format::unpack(reinterpret_cast<const typename Format::bits *>(row)[first + i]);
  }
}

template <class Format>
float weight_at(const Format &format, const std::uint8_t *row, std::int64_t index) {
  float weight[1];
  unpack_run(format, row, index, weight);
  return weight[0];
}

} // namespace tandem::ggml
