// Several f16 in words, the first in the low bits.
#pragma once

#include "tile/vec.hpp"

#include <sycl/ext/tandem/packed.hpp>

namespace tandem::ggml::tuned {

namespace ext = sycl::ext::tandem;

using f16x2 = ext::half_pair;
using f16x4 = vec<f16x2, 2>;
using f16x8 = vec<std::uint32_t, 4>;

inline f16x4 to_f16(const float4 &values, float factor = 1) {
  return {{ext::pack_halves(values.at[0] * factor, values.at[1] * factor),
           ext::pack_halves(values.at[2] * factor, values.at[3] * factor)}};
}

inline f16x8 to_f16(const float4 &first, const float4 &second, float factor) {
  const f16x4 low = to_f16(first, factor), high = to_f16(second, factor);
  return {{low.at[0].bits, low.at[1].bits, high.at[0].bits, high.at[1].bits}};
}

} // namespace tandem::ggml::tuned
