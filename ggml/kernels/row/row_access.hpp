// How a work-item reads and writes four elements of a row. `end` is its team's share of the row.
#pragma once

#include "kernels/row/row_team.hpp"
#include "program/pipeline.hpp"
#include "tile/element_access.hpp"

#include <sycl/ext/tandem/packed.hpp>

namespace tandem::ggml::tuned {

/// As f32 or f16.
inline void write_aligned(const access &memory, std::uint8_t *row, std::uint32_t column,
                          const float4 &values) {
  if (memory.type == element_type::f32)
    *reinterpret_cast<float4 *>(row + 4 * column) = values;
  else
    *reinterpret_cast<f16x4 *>(row + 2 * column) = to_f16(values);
}

inline void write_four(const access &memory, std::uint8_t *row, std::uint32_t column,
                       std::uint32_t end, float4 values) {
  if (memory.is_aligned && (memory.type == element_type::f32 || memory.type == element_type::f16)) {
    write_aligned(memory, row, column, values);
  } else {
#pragma nounroll
    for (std::uint32_t i = column; i < std::min(column + 4, end); ++i) {
      store(memory.type, row + std::int64_t{i} * memory.stride[0] * memory.block_bytes,
            values.at[0]);
      values = {{values.at[1], values.at[2], values.at[3]}};
    }
  }
}

/// Four from `column` on, of a row that has one of each pair of floats, perhaps twice.
inline float4 every_second(const float *row, std::uint32_t column, bool is_doubled) {
  const std::uint32_t side = reinterpret_cast<std::uintptr_t>(row) / sizeof(float) % 2;
  const auto *const pairs =
      reinterpret_cast<const float4 *>(row - side + (is_doubled ? column : 2 * column));
  const auto pick = [&](const float4 &two, int pair) {
    return side != 0 ? two.at[2 * pair + 1] : two.at[2 * pair];
  };
  const float4 low = pairs[0];
  if (is_doubled)
    return {{pick(low, 0), pick(low, 0), pick(low, 1), pick(low, 1)}};
  const float4 high = pairs[1];
  return {{pick(low, 0), pick(low, 1), pick(high, 0), pick(high, 1)}};
}

/// A weighted sum with one factor for each term, of aligned values.
struct combination {
  const float *factors, *values;
  std::int32_t factor_step, value_step;
  std::uint32_t terms;

  /// The loads of `Batch` terms are under way together. The last term stands in for those beyond.
  template <std::uint32_t Batch, std::uint32_t Width>
  void add_up(const std::uint32_t (&columns)[Width], float4 (&sums)[Width]) const {
#pragma unroll
    for (float4 &sum : sums)
      sum = {};
    std::uint32_t first = 0;
#pragma nounroll
    do {
      float4 read[Batch][Width];
      float weights[Batch];
#pragma unroll
      for (std::uint32_t k = 0; k < Batch; ++k) {
        const std::uint32_t term = std::min(first + k, terms - 1);
        weights[k] = factors[product(term, factor_step)];
#pragma unroll
        for (std::uint32_t i = 0; i < Width; ++i)
          read[k][i] =
              *reinterpret_cast<const float4 *>(values + columns[i] + product(term, value_step));
      }
#pragma unroll
      for (std::uint32_t k = 0; k < Batch; ++k)
#pragma unroll
        for (std::uint32_t i = 0; i < 4 * Width; ++i)
          sums[i / 4].at[i % 4] += read[k][i / 4].at[i % 4] * (first + k < terms ? weights[k] : 0);
    } while ((first += Batch) < terms);
  }
};

/// Where the terms of a weighted sum lie, for one row. `count` is the instruction's.
struct term_places {
  const access &factors, &values, &later;
  const float *first_factor, *first_value, *first_later;
  std::int64_t first_later_term;

  term_places(const row_team &team, weighted_terms sum, std::uint32_t count, const access *tables)
      : factors(tables[0]), values(tables[1]), later(tables[sum.series_axis != 0 ? 2 : 1]),
        first_factor(reinterpret_cast<const float *>(team.address(factors))),
        first_value(reinterpret_cast<const float *>(team.address(values))),
        first_later(reinterpret_cast<const float *>(team.address(later))),
        first_later_term(std::int64_t{count} - team.coordinate(sum.series_axis)) {}

  [[nodiscard]] const access &access_of(std::uint32_t term) const {
    return term >= first_later_term ? later : values;
  }
  [[nodiscard]] const float *values_of(std::uint32_t term) const {
    return (term >= first_later_term ? first_later : first_value) +
           product(term, access_of(term).step);
  }
};

/// A convolution of a few taps, for four whole columns.
struct short_series {
  const float *values[max_series_terms];
  std::int32_t strides[max_series_terms]; ///< Negative for aligned floats.
  const float *factors;
  std::int32_t factor_stride, factor_step;
  std::uint32_t terms;

  static short_series of(const row_team &team, weighted_terms sum, std::uint32_t count,
                         const access *tables, std::uint32_t column) {
    const term_places all(team, sum, count, tables);
    short_series made{{},
                      {},
                      all.first_factor + product(column, all.factors.stride[0]),
                      all.factors.stride[0],
                      all.factors.step,
                      sum.terms};
#pragma unroll
    for (std::uint32_t k = 0; k < max_series_terms; ++k) {
      const access &memory = all.access_of(k);
      made.values[k] = all.values_of(k) + product(column, memory.stride[0]);
      made.strides[k] = memory.is_aligned ? -1 : memory.stride[0];
    }
    return made;
  }

  void advance(std::uint32_t columns) {
    factors += product(columns, factor_stride);
#pragma unroll
    for (std::uint32_t k = 0; k < max_series_terms; ++k)
      values[k] += product(columns, strides[k] < 0 ? 1 : strides[k]);
  }

  [[nodiscard]] float4 add_up() const {
    float4 read[max_series_terms] = {};
    float4 weights[4] = {}; // by column, and then by term
    const bool has_float4s = terms == 4 && factor_step == 1 && factor_stride == 4 &&
                             reinterpret_cast<std::uintptr_t>(factors) % sizeof(float4) == 0;
#pragma unroll
    for (std::uint32_t k = 0; k < max_series_terms; ++k) {
      if (has_float4s)
        weights[k] = reinterpret_cast<const float4 *>(factors)[k];
      if (k < terms && strides[k] < 0)
        read[k] = *reinterpret_cast<const float4 *>(values[k]);
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i)
        if (k < terms && strides[k] >= 0)
          read[k].at[i] = values[k][product(i, strides[k])];
    }
    if (!has_float4s) {
#pragma unroll
      for (std::uint32_t i = 0; i < 4 * max_series_terms; ++i)
        if (i % 4 < terms)
          weights[i / 4].at[i % 4] =
              factors[product(i / 4, factor_stride) + product(i % 4, factor_step)];
    }
    float4 sums{};
#pragma unroll
    for (std::uint32_t i = 0; i < 4 * max_series_terms; ++i)
      sums.at[i % 4] += read[i / 4].at[i % 4] * weights[i % 4].at[i / 4];
    return sums;
  }
};

} // namespace tandem::ggml::tuned
