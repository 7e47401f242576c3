// The image kernels' work on four neighbouring columns.
#pragma once

#include "kernels/row/float_matrix.hpp"
#include "tile/group_tools.hpp"

#include <sycl/ext/tandem/packed.hpp>

#include <bit>
#include <numbers>

namespace tandem::ggml::tuned {

inline constexpr float log2_e = std::numbers::log2e_v<float>;

constexpr std::uint32_t narrow(std::int64_t count) { return static_cast<std::uint32_t>(count); }

inline float4 float4_at(const float *address) { return *reinterpret_cast<const float4 *>(address); }

/// Columns past the matrix's last are zero.
inline float4 ragged_float4_at(const float_matrix &matrix, const float *row, std::uint32_t column) {
  float4 values;
#pragma unroll
  for (std::uint32_t i = 0; i < 4; ++i)
    values.at[i] = column + i < matrix.columns ? row[(column + i) * matrix.column_stride] : 0;
  return values;
}

/// Terms are mostly weights, which have left the cache since their last use.
inline void prefetch_terms(const column_terms &terms, std::uint32_t column) {
  for (const float *vector : {terms.bias, terms.factor, terms.offset})
    if (vector)
      ext::prefetch_line(vector + column);
}

/// `column_terms`, multiplied out.
struct column_line {
  float4 slope, intercept;

  column_line(const column_terms &terms, std::uint32_t column) {
    const auto read = [&](const float *vector) {
      return vector ? float4_at(vector + column) : float4{};
    };
    const float4 bias = read(terms.bias), factor = read(terms.factor), offset = read(terms.offset);
    const float base = terms.factor ? terms.factor_base : 1;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      slope.at[i] = terms.scale * (base + factor.at[i]);
      intercept.at[i] = bias.at[i] * (base + factor.at[i]) + offset.at[i];
    }
  }
};

/// By how many powers of two numbers up to a magnitude must shrink to suit f16; mostly none. Small
/// ones must grow.
inline std::int32_t excess_exponent(float magnitude) {
  const std::int32_t exponent =
      static_cast<std::int32_t>(std::bit_cast<std::uint32_t>(magnitude) >> 23) - 127;
  return exponent < -7 ? sycl::max(exponent, -100) : sycl::max(exponent - 14, 0);
}

inline float power_of_two(std::int32_t exponent) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(127 + exponent) << 23);
}

inline float largest_magnitude(float so_far, const float4 &values) {
#pragma unroll
  for (const float value : values.at)
    so_far = sycl::fmax(so_far, sycl::fabs(value));
  return so_far;
}

} // namespace tandem::ggml::tuned
