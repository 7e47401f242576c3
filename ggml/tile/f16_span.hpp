// Reads spans of weights in ggml's layout as f16.
#pragma once

#include "tile/f16.hpp"
#include "tile/span.hpp"

#include <sycl/sycl.hpp>

#include <array>

namespace tandem::ggml::tuned {

using f16_span = std::array<f16x8, span_octets>;

/// Of each four halves, the middle two change places: bytes become halves most quickly so.
inline f16x8 in_span_order(const f16x8 &halves) {
  f16x8 made;
#pragma unroll
  for (std::uint32_t i = 0; i < 4; i += 2) {
    made.at[i] = (halves.at[i] & 0xffff) | halves.at[i + 1] << 16;
    made.at[i + 1] = halves.at[i] >> 16 | (halves.at[i + 1] & 0xffff0000);
  }
  return made;
}

/// Multiplies the weights by `factor`, and raises `bound` to at least their size before that.
inline f16_span to_f16(const weight_span &read, float factor, float &bound) {
  // A byte in the low bits of the first adds itself to it. A level becomes such a byte by 128 more.
  const f16x2 carrier = ext::pack_halves(1024, 1024), zero = ext::pack_halves(1152, 1152);
  f16_span made;
#pragma unroll
  for (std::uint32_t half = 0; half < 2; ++half) {
    const auto [scale, offset] = read.halves[half];
    bound = sycl::fmax(bound, sycl::fabs(scale) * -INT8_MIN + sycl::fabs(offset));
    const f16x2 scales = ext::pack_halves(scale * factor, scale * factor);
    const f16x2 offsets = ext::pack_halves(offset * factor, offset * factor);
#pragma unroll
    for (std::uint32_t pair = 0; pair < 8; ++pair) {
      const std::uint32_t bytes = read.levels[half].at[pair / 2] ^ 0x80808080;
      const f16x2 carried{(bytes >> pair % 2 * 8 & 0x00ff00ff) | carrier.bits};
      made[2 * half + pair / 4].at[pair % 4] = multiply_add(carried - zero, scales, offsets).bits;
    }
  }
  return made;
}

/// For weights that are f16 or bf16. It treats the latter as `to_f16` does.
inline f16_span from_halves(bool is_bf16, const std::uint32_t *words, float factor, float &bound) {
  f16_span made;
#pragma unroll
  for (std::uint32_t i = 0; i < span_octets; ++i)
    made[i] = in_span_order({{words[4 * i], words[4 * i + 1], words[4 * i + 2], words[4 * i + 3]}});
  if (is_bf16) {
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
