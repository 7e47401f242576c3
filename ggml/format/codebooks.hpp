// Codebooks and grids are the host's, so they are read off its own decoder.
#pragma once

#include "format/format.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <type_traits>
#include <vector>

namespace tandem::ggml {

/// A host's `to_float` for one type.
using row_decoder = void (*)(const void *blocks, float *weights, std::int64_t count);

/// Decodes a block of zeros to which `write(block)` has added its codes. Returns the first levels.
template <class Format, class Write>
std::array<std::int8_t, 16> read_levels(row_decoder decode, Write write) {
  alignas(4) std::uint8_t block[Format::block_bytes] = {};
  for (int i = 0; i < 2 * Format::factor_bytes; ++i)
    factor_nibble<Format>(i).add(block, Format::unit_factors >> 4 * i);
  Format::scale_code(0).add(block, Format::unit_scale);
  write(block);
  float weights[Format::block_weights];
  decode(block, weights, Format::block_weights);

  const float scale = group_affine<Format>(block, 0).scale;
  std::array<std::int8_t, 16> levels{};
  for (std::size_t i = 0; i < levels.size(); ++i)
    levels[i] = static_cast<std::int8_t>(std::lround(weights[i] / scale));
  return levels;
}

template <class Format> codebook read_codebook(row_decoder decode) {
  return std::bit_cast<codebook>(read_levels<Format>(decode, [](std::uint8_t *block) {
    for (int code = 0; code < 16; ++code)
      Format::code(code).add(block, code);
  }));
}

template <has_grid Format> std::vector<std::int8_t> read_grid(row_decoder decode) {
  std::vector<std::int8_t> levels;
  for (int entry = 0; entry < 1 << Format::entry_bits; ++entry) {
    const auto first = read_levels<Format>(
        decode, [&](std::uint8_t *block) { Format::entry(0).add(block, entry); });
    levels.insert(levels.end(), first.begin(), first.begin() + Format::entry_weights);
  }
  return levels;
}

/// Call this once, before any kernel is submitted. `decoder_of(element_type)` gives a
/// `row_decoder`.
template <class Lookup> void learn_codebooks(Lookup decoder_of) {
  const auto learn = [&]<class Format>(Format &format) {
    if constexpr (has_codebook<Format> && !std::is_base_of_v<e2m1_block, Format>)
      format.levels = read_codebook<Format>(decoder_of(Format::type));
  };
  [&]<class... Formats>(format_list<Formats...>) {
    (learn(format_value<Formats>), ...);
  }(weight_formats{});
}

/// A host's `from_float` for one type.
using row_encoder = void (*)(const float *values, void *blocks, std::int64_t count);

/// How ggml's CPU backend rounds to Q8_0 depends on its build: with vectors, ties go to even codes.
inline bool host_rounds_ties_to_even = true;

inline void learn_rounding(row_encoder to_q8_0) {
  const float values[q8_0::block_weights] = {127, 0.5F};
  alignas(4) std::uint8_t block[q8_0::block_bytes] = {};
  to_q8_0(values, block, q8_0::block_weights);
  host_rounds_ties_to_even = block[q8_0::factor_bytes + 1] == 0;
}

} // namespace tandem::ggml
