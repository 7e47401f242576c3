// Reads the activations of matmuls that compute in f32, with their norm's weights.
#pragma once

#include "kernels/matmul/matmul_set.hpp"
#include "tile/element_access.hpp"
#include "tile/vec.hpp"

namespace tandem::ggml::tuned {

inline float4 norm_factors(const activations &input, std::uint32_t at) {
  return input.norm_weight != nullptr ? *reinterpret_cast<const float4 *>(input.norm_weight + at)
                                      : float4{{1, 1, 1, 1}};
}

inline float4 weighted(float4 values, const float4 &factors, float &squares) {
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    squares += values.at[i] * values.at[i];
    values.at[i] *= factors.at[i];
  }
  return values;
}

/// Multiplies a run of weights with a token's row from element `at` on, as far as that goes.
inline void add_run(const float (&weights)[run_length], const activations &input, const float *row,
                    std::uint32_t at, float &sum, float &squares) {
#pragma unroll
  for (std::uint32_t first = 0; first < run_length; first += 4) {
    const float4 values = at + first < input.k
                              ? weighted(*reinterpret_cast<const float4 *>(row + at + first),
                                         norm_factors(input, at + first), squares)
                              : float4{};
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      sum += weights[first + i] * values.at[i];
  }
}

} // namespace tandem::ggml::tuned
