// Reads spans of weights in ggml's layout as f16.
#pragma once

#include "tile/element_access.hpp"
#include "tile/f16.hpp"
#include "tile/span_reader.hpp"

namespace tandem::ggml::tuned {

inline constexpr std::uint32_t span_octets = span_length / 8;
using f16_span = std::array<f16x8, span_octets>;

inline f16_span to_f16(const weight_span &read, float factor, float &bound) {
  f16_span made;
#pragma unroll
  for (std::uint32_t half = 0; half < 2; ++half) {
    const auto [scale, offset] = read.halves[half];
    bound = sycl::fmax(bound, sycl::fabs(scale) * -INT8_MIN + sycl::fabs(offset));
    const auto weight = [&, scale = scale * factor, offset = offset * factor](std::uint32_t i) {
      const auto level = static_cast<std::int8_t>(read.levels[half].at[i / 4] >> i % 4 * 8);
      return scale * static_cast<float>(level) + offset;
    };
#pragma unroll
    for (std::uint32_t pair = 0; pair < 8; ++pair)
      made[2 * half + pair / 4].at[pair % 4] =
          ext::pack_halves(weight(2 * pair), weight(2 * pair + 1)).bits;
  }
  return made;
}

/// Multiplies the weights by `factor`, and raises `bound` to at least their size before that. It
/// does neither if they are f16 already.
inline f16_span read_f16_span(const tensor_view &weights, const std::uint8_t *row,
                              std::uint32_t span, float factor, float &bound) {
  if (!is_float(weights.type)) {
    weight_span read{};
    visit_format_of(
        weights,
        [&]<class Format>(const Format &format) {
          read = span_reader<Format>(format, row, span).read();
        },
        span_formats{});
    return to_f16(read, factor, bound);
  }
  f16_span made;
#pragma unroll
  for (std::uint32_t i = 0; i < span_octets; ++i)
    made[i] = ext::load_read_only(reinterpret_cast<const f16x8 *>(row) + span * span_octets + i);
  if (weights.type == element_type::bf16) {
#pragma unroll
    for (std::uint32_t i = 0; i < 4 * span_octets; ++i) {
      std::uint32_t &word = made[i / 4].at[i % 4];
      const auto first = sycl::bit_cast<float>(word << 16);
      const auto second = sycl::bit_cast<float>(word & 0xffff0000);
      bound = sycl::fmax(bound, sycl::fmax(sycl::fabs(first), sycl::fabs(second)));
      word = ext::pack_halves(first * factor, second * factor).bits;
    }
  }
  return made;
}

} // namespace tandem::ggml::tuned
