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

  void add(const row_sums &terms) {
    add_to(upper, terms.upper);
    add_to(lower, terms.lower);
  }
  void add(const float *unit_rows) {
    add({*reinterpret_cast<const quad *>(unit_rows),
         *reinterpret_cast<const quad *>(unit_rows + band_rows)});
  }
};

/// Finishes the first or the second four rows of a unit's bands, for any number of tokens.
class finisher {
public:
  /// All that one token's sums need from memory.
  struct operands {
    row_sums bias;
    row_sums residual;
    plane_turn turns[4];
    std::uint8_t *destination;
    std::uint32_t lower_distance; ///< in elements
    bool gated;
    bool rotated;
    bool split_halves;
    bool stores_halves;

    void finish(row_sums sums, float scale) const {
      float (&upper)[4] = sums.upper.at;
      float (&lower)[4] = sums.lower.at;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        upper[i] = upper[i] * scale + bias.upper.at[i];
        lower[i] = lower[i] * scale + bias.lower.at[i];
      }
      if (gated) {
#pragma unroll
        for (int i = 0; i < 4; ++i)
          upper[i] = silu(upper[i]) * lower[i];
        store(0, sums.upper);
        return;
      }
      if (rotated && split_halves) {
#pragma unroll
        for (int i = 0; i < 4; ++i)
          turns[i].apply(upper[i], lower[i]);
      } else if (rotated) {
        turns[0].apply(upper[0], upper[1]);
        turns[1].apply(upper[2], upper[3]);
        turns[2].apply(lower[0], lower[1]);
        turns[3].apply(lower[2], lower[3]);
      }
      sums.add(residual);
      store(0, sums.upper);
      store(lower_distance, sums.lower);
    }

    void store(std::uint32_t distance, const quad &values) const {
      if (stores_halves)
        reinterpret_cast<packet<ext::half_pair, 2> *>(destination)[distance / 4] = {
            {ext::pack_halves(values.at[0], values.at[1]),
             ext::pack_halves(values.at[2], values.at[3])}};
      else
        reinterpret_cast<quad *>(destination)[distance / 4] = values;
    }
  };

  finisher(const product_set &products, std::uint32_t unit, std::uint32_t half)
      : m_products(products), m_part(products.part_of(unit)),
        m_upper_row(m_part.upper_band(unit) * band_rows + 4 * half),
        m_lower_row(m_upper_row + m_part.run * band_rows) {
    if (m_part.rotated)
      find_frequencies();
  }

  [[nodiscard]] operands operands_of(std::uint32_t token) const {
    const std::int64_t row =
        m_part.destination_rows != nullptr ? m_part.destination_rows[token] : token;
    operands found{.bias = m_part.bias != nullptr ? rows_of(m_part.bias) : row_sums{},
                   .residual = m_part.residual != nullptr
                                   ? rows_of(m_part.residual + token * m_part.residual_stride)
                                   : row_sums{},
                   .turns = {},
                   .destination = static_cast<std::uint8_t *>(m_part.destination) +
                                  (row * m_part.destination_stride + m_upper_row) *
                                      (m_part.stores_halves ? 2 : 4),
                   .lower_distance = m_lower_row - m_upper_row,
                   .gated = m_products.gated,
                   .rotated = m_part.rotated,
                   .split_halves = m_products.rope.split_halves,
                   .stores_halves = m_part.stores_halves};
    if (m_part.rotated) {
#pragma unroll
      for (int i = 0; i < 4; ++i)
        found.turns[i] = m_rotations[i].at(static_cast<float>(m_products.rope.positions[token]));
    }
    return found;
  }

private:
  static float silu(float x) {
    return x * sycl::native::recip(1 + sycl::native::exp2(-std::numbers::log2e_v<float> * x));
  }

  [[nodiscard]] row_sums rows_of(const float *values) const {
    return {*reinterpret_cast<const quad *>(values + m_upper_row),
            *reinterpret_cast<const quad *>(values + m_lower_row)};
  }

  void find_frequencies() {
    const rotation_terms &rope = m_products.rope;
    const std::uint32_t upper = m_upper_row % rope.head_size;
    const std::uint32_t lower = m_lower_row % rope.head_size;
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      m_rotations[i] = {rope, rope.split_halves ? upper + i : (i < 2 ? upper : lower) / 2 + i % 2};
  }

  const product_set &m_products;
  const product_part &m_part;
  std::uint32_t m_upper_row;
  std::uint32_t m_lower_row;
  pair_rotation m_rotations[4];
};

} // namespace tandem::ggml::tuned
