// Codebooks and grids are the host's, so they are read off its own decoder.
#pragma once

#include "format/format.hpp"

#include <cmath>
#include <cstring>
#include <vector>

namespace tandem::ggml {

/// A host's `to_float` for one type.
using row_decoder = void (*)(const void *blocks, float *weights, std::int64_t count);

template <class Format> codebook read_codebook(row_decoder decode) {
  alignas(4) std::uint8_t block[Format::block_bytes] = {};
  std::memcpy(block + Format::factors_at, &Format::unit_factors, Format::factor_bytes);
  for (int code = 0; code < 16; ++code)
    Format::code(code).add(block, code);
  float weights[Format::block_weights];
  decode(block, weights, Format::block_weights);

  const float scale = group_affine<Format>(block, 0).scale;
  codebook levels;
  for (int code = 0; code < 16; ++code) {
    const auto level = static_cast<std::uint8_t>(std::lround(weights[code] / scale));
    levels.words[code / 4] |= std::uint32_t{level} << code % 4 * 8;
  }
  return levels;
}

template <has_grid Format> std::vector<std::int8_t> read_grid(row_decoder decode) {
  constexpr std::uint16_t one = 0x3c00;
  std::vector<std::int8_t> levels;
  for (int entry = 0; entry < Format::entries; ++entry) {
    alignas(4) std::uint8_t block[Format::block_bytes] = {};
    Format::write_factor(block, one);
    Format::write_first_entry(block, entry);
    float weights[Format::block_weights];
    decode(block, weights, Format::block_weights);

    const octet_terms terms = Format::terms(block, 0);
    for (int i = 0; i < Format::entry_weights; ++i)
      levels.push_back(
          static_cast<std::int8_t>(std::lround(weights[i] / terms.scale - terms.shift)));
  }
  return levels;
}

/// Call this once, before any kernel is submitted. `decoder_of(element_type)` gives a
/// `row_decoder`, or null for a type that the host does not know and so never sends.
template <class Lookup> void learn_codebooks(Lookup decoder_of) {
  const auto learn = [&]<class Format>(Format &format) {
    if constexpr (has_codebook<Format>)
      if (const row_decoder decode = decoder_of(Format::type))
        format.levels = read_codebook<Format>(decode);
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
