// The dense kernels' work on four neighbouring columns.
#pragma once

#include "kernels/dense/float_matrix.hpp"
#include "kernels/tuned/group_tools.hpp"

#include <sycl/ext/tandem/packed.hpp>

#include <bit>
#include <numbers>

namespace tandem::ggml::dense {

namespace ext = sycl::ext::tandem;
using tuned::divide_up;
using tuned::lanes;
using tuned::quad;

inline constexpr float log2_e = std::numbers::log2e_v<float>;

constexpr std::uint32_t narrow(std::int64_t count) { return static_cast<std::uint32_t>(count); }

inline quad quad_at(const float *address) { return *reinterpret_cast<const quad *>(address); }

/// Columns past the matrix's last are zero.
inline quad ragged_quad_at(const float_matrix &matrix, const float *row, std::uint32_t column) {
  quad values;
#pragma unroll
  for (std::uint32_t i = 0; i < 4; ++i)
    values.at[i] = column + i < matrix.columns ? row[(column + i) * matrix.column_stride] : 0;
  return values;
}

/// `column_terms`, multiplied out.
struct quad_line {
  quad slope, intercept;

  quad_line(const column_terms &terms, std::uint32_t column) {
    const auto read = [&](const float *vector) {
      return vector ? quad_at(vector + column) : quad{};
    };
    const quad bias = read(terms.bias), factor = read(terms.factor), offset = read(terms.offset);
    const float base = terms.factor ? terms.factor_base : 1;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      slope.at[i] = terms.scale * (base + factor.at[i]);
      intercept.at[i] = bias.at[i] * (base + factor.at[i]) + offset.at[i];
    }
  }
};

/// By how many powers of two a magnitude must shrink to fit a half; mostly none.
inline std::int32_t excess_exponent(float magnitude) {
  return sycl::max(static_cast<std::int32_t>(std::bit_cast<std::uint32_t>(magnitude) >> 23) - 141,
                   0);
}

inline float power_of_two(std::int32_t exponent) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(127 + exponent) << 23);
}

inline float largest_magnitude(float so_far, const quad &values) {
#pragma unroll
  for (const float value : values.at)
    so_far = sycl::fmax(so_far, sycl::fabs(value));
  return so_far;
}

/// Keeps a NaN.
inline float saturated(float value) {
  constexpr float largest_half = 65504;
  return sycl::fabs(value) > largest_half ? sycl::copysign(largest_half, value) : value;
}

using four_halves = tuned::packet<ext::half_pair, 2>;

inline four_halves to_halves(const quad &values, float factor) {
  return {{ext::pack_halves(values.at[0] * factor, values.at[1] * factor),
           ext::pack_halves(values.at[2] * factor, values.at[3] * factor)}};
}

} // namespace tandem::ggml::dense
