// What happens to a projection's sums: gate, bias, rotation, residual, store.
#pragma once

#include "kernels/tuned/band_reader.hpp"
#include "kernels/tuned/product_set.hpp"
#include "kernels/tuned/rotation.hpp"

#include <sycl/sycl.hpp>

#include <numbers>

namespace tandem::ggml::tuned {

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
      m_rotations[i] = {rope, pair};
    }
  }

  void rotate(row_sums &sums, float position) const {
    float (&upper)[4] = sums.upper.at;
    float (&lower)[4] = sums.lower.at;
    if (m_products.rope.split_halves) {
#pragma unroll
      for (int i = 0; i < 4; ++i)
        m_rotations[i].turn(upper[i], lower[i], position);
    } else {
      m_rotations[0].turn(upper[0], upper[1], position);
      m_rotations[1].turn(upper[2], upper[3], position);
      m_rotations[2].turn(lower[0], lower[1], position);
      m_rotations[3].turn(lower[2], lower[3], position);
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
  pair_rotation m_rotations[4];
};

} // namespace tandem::ggml::tuned
