// What happens to a projection's sums: gate, bias, rotation, residual, store.
#pragma once

#include "kernels/tuned/band_reader.hpp"
#include "kernels/tuned/product_set.hpp"

#include <sycl/sycl.hpp>

#include <numbers>

namespace tandem::ggml::tuned {

using quad = packet<float, 4>;

inline void add_to(quad &sum, const quad &term) {
#pragma unroll
  for (int i = 0; i < 4; ++i)
    sum.at[i] += term.at[i];
}

/// The same four rows of a unit's two bands, for one token.
struct row_sums {
  quad upper;
  quad lower;

  void add(const float *unit_rows) {
    add_to(upper, *reinterpret_cast<const quad *>(unit_rows));
    add_to(lower, *reinterpret_cast<const quad *>(unit_rows + band_rows));
  }
};

/// Finishes the first or the second four rows of a unit's bands, for any number of tokens.
class finisher {
public:
  finisher(const product_set &products, std::uint32_t unit, std::uint32_t half)
      : m_products(products), m_part(products.part_of(unit)),
        m_upper_row(m_part.upper_band(unit) * band_rows + 4 * half),
        m_lower_row(m_upper_row + m_part.run * band_rows) {
    if (m_part.rotated)
      find_frequencies();
  }

  void operator()(std::uint32_t token, row_sums sums, float scale) const {
    const std::int64_t row =
        m_part.destination_rows != nullptr ? m_part.destination_rows[token] : token;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      sums.upper.at[i] *= scale;
      sums.lower.at[i] *= scale;
    }
    if (m_products.gated) {
#pragma unroll
      for (int i = 0; i < 4; ++i)
        sums.upper.at[i] = silu(sums.upper.at[i]) * sums.lower.at[i];
      store(row, m_upper_row, sums.upper);
      return;
    }
    if (m_part.bias != nullptr)
      add_rows(sums, m_part.bias);
    if (m_part.rotated)
      rotate(sums, static_cast<float>(m_products.rope.positions[token]));
    if (m_part.residual != nullptr)
      add_rows(sums, m_part.residual + token * m_part.residual_stride);
    store(row, m_upper_row, sums.upper);
    store(row, m_lower_row, sums.lower);
  }

private:
  static float silu(float x) {
    return x * sycl::native::recip(1 + sycl::native::exp2(-std::numbers::log2e_v<float> * x));
  }

  void add_rows(row_sums &sums, const float *values) const {
    add_to(sums.upper, *reinterpret_cast<const quad *>(values + m_upper_row));
    add_to(sums.lower, *reinterpret_cast<const quad *>(values + m_lower_row));
  }

  void find_frequencies() {
    const rotation_terms &rope = m_products.rope;
    const std::uint32_t upper = m_upper_row % rope.head_size;
    const std::uint32_t lower = m_lower_row % rope.head_size;
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i) {
      const std::uint32_t pair =
          rope.split_halves ? upper + i : (i < 2 ? upper : lower) / 2 + i % 2;
      const bool turns = pair < rope.rotated_pairs;
      const auto index = static_cast<float>(pair);
      const float ramp = rope.extrapolation *
                         (1 - sycl::clamp((index - rope.ramp_start) * rope.ramp_slope, 0.0F, 1.0F));
      float frequency = sycl::native::exp2(index * rope.exponent_step) *
                        (rope.frequency_scale * (1 - ramp) + ramp);
      if (turns && rope.frequency_factors != nullptr)
        frequency *= sycl::native::recip(rope.frequency_factors[pair]);
      m_frequency[i] = turns ? frequency : 0;
      m_magnitude[i] = turns ? rope.magnitude : 1;
    }
  }

  void turn(float &x, float &y, int pair, float position) const {
    // The quick sine is accurate within one turn, so take whole turns off in two exact steps.
    constexpr auto turn_high = static_cast<float>(2 * std::numbers::pi);
    constexpr auto turn_low = static_cast<float>(2 * std::numbers::pi - turn_high);
    const float whole = position * m_frequency[pair];
    const float turns = sycl::rint(whole * (1 / turn_high));
    const float angle = sycl::fma(-turns, turn_low, sycl::fma(-turns, turn_high, whole));
    const float cosine = sycl::native::cos(angle) * m_magnitude[pair];
    const float sine = sycl::native::sin(angle) * m_magnitude[pair];
    const float turned_x = x * cosine - y * sine;
    y = x * sine + y * cosine;
    x = turned_x;
  }

  void rotate(row_sums &sums, float position) const {
    float (&upper)[4] = sums.upper.at;
    float (&lower)[4] = sums.lower.at;
    if (m_products.rope.split_halves) {
#pragma unroll
      for (int i = 0; i < 4; ++i)
        turn(upper[i], lower[i], i, position);
    } else {
      turn(upper[0], upper[1], 0, position);
      turn(upper[2], upper[3], 1, position);
      turn(lower[0], lower[1], 2, position);
      turn(lower[2], lower[3], 3, position);
    }
  }

  void store(std::int64_t token_row, std::uint32_t first, const quad &values) const {
    const std::int64_t index = token_row * m_part.destination_stride + first;
    if (m_part.stores_halves)
      static_cast<packet<ext::half_pair, 2> *>(m_part.destination)[index >> 2] = {
          {ext::pack_halves(values.at[0], values.at[1]),
           ext::pack_halves(values.at[2], values.at[3])}};
    else
      static_cast<quad *>(m_part.destination)[index >> 2] = values;
  }

  const product_set &m_products;
  const product_part &m_part;
  std::uint32_t m_upper_row;
  std::uint32_t m_lower_row;
  float m_frequency[4] = {};
  float m_magnitude[4] = {};
};

} // namespace tandem::ggml::tuned
