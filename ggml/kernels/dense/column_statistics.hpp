// Norms over all rows of a matrix: two kernels boil them down to a line for each column.
#pragma once

#include "kernels/dense/quad_arithmetic.hpp"
#include "kernels/dense/row_pass.hpp"

#include <algorithm>

namespace tandem::ggml::dense {

/// Sums over bands of rows. They are of the differences from the first row, so that a large mean
/// does not drown a small variance.
struct column_statistics {
  static constexpr std::uint32_t block_columns = 4 * lanes;
  static constexpr std::int64_t least_band_rows = 64;
  static constexpr std::int64_t groups_per_unit = 4;

  std::uint32_t column_blocks, band_rows, bands;
  float *memory;

  column_statistics(const float_matrix &input, const tuned::device_facts &device, void *scratch)
      : column_blocks(divide_up(narrow(input.columns), block_columns)),
        band_rows(
            narrow(std::max(least_band_rows, divide_up(input.rows * column_blocks,
                                                       groups_per_unit * device.compute_units)))),
        bands(divide_up(narrow(input.rows), band_rows)), memory(static_cast<float *>(scratch)) {}

  [[nodiscard]] std::uint32_t pitch() const { return column_blocks * block_columns; }
  [[nodiscard]] std::int64_t bytes() const { return std::int64_t{8} * pitch() * (1 + bands); }
  [[nodiscard]] float *slopes() const { return memory; }
  [[nodiscard]] float *intercepts() const { return memory + pitch(); }
  [[nodiscard]] float *sums(std::uint32_t band) const { return memory + 2 * pitch() * (1 + band); }
  [[nodiscard]] float *squares(std::uint32_t band) const { return sums(band) + pitch(); }
};

/// A group sums a block of columns over a band.
struct measure_columns_kernel {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t residents = column_statistics::groups_per_unit;
  static constexpr std::uint32_t local_bytes = sizeof(quad) * 2 * sub_groups * lanes;

  float_matrix input;
  column_statistics found;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    constexpr std::uint32_t batch = 4;
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t band = group / found.column_blocks;
    const std::uint32_t column = (group % found.column_blocks * lanes + id % lanes) * 4;
    const std::uint32_t end = std::min((band + 1) * found.band_rows, narrow(input.rows));
    ext::release_successor();
    ext::wait_for_predecessor();

    const quad pivot = ragged_quad_at(input, input.data, column);
    quad sums{}, squares{};
    const std::uint32_t first = column < input.columns ? band * found.band_rows + id / lanes : end;
#pragma nounroll
    for (std::uint32_t row = first; row < end; row += batch * sub_groups) {
      // Past the end the first row stands in, which adds nothing.
      const auto row_at = [&](std::uint32_t i) {
        const std::uint32_t wanted = row + i * sub_groups;
        return input.data + (wanted < end ? wanted : 0) * input.row_stride;
      };
      quad values[batch];
      if (input.has_quads()) {
#pragma unroll
        for (std::uint32_t i = 0; i < batch; ++i)
          values[i] = quad_at(row_at(i) + column);
      } else {
#pragma unroll
        for (std::uint32_t i = 0; i < batch; ++i)
          values[i] = ragged_quad_at(input, row_at(i), column);
      }
#pragma unroll
      for (std::uint32_t i = 0; i < 4 * batch; ++i) {
        const float difference = values[i / 4].at[i % 4] - pivot.at[i % 4];
        sums.at[i % 4] += difference;
        squares.at[i % 4] += difference * difference;
      }
    }

    auto *const shared = reinterpret_cast<quad *>(local);
    shared[id] = sums;
    shared[sub_groups * lanes + id] = squares;
    sycl::group_barrier(item.get_group());
    if (id >= 2 * lanes)
      return;
    quad total{};
#pragma unroll
    for (std::uint32_t part = 0; part < sub_groups; ++part)
      tuned::add_to(total, shared[(id / lanes * sub_groups + part) * lanes + id % lanes]);
    *reinterpret_cast<quad *>(found.sums(band) + id / lanes * found.pitch() + column) = total;
  }
};

/// A group turns the sums of a group of columns into lines, which take in the pass's own terms.
struct combine_columns_kernel {
  static constexpr std::uint32_t sub_groups = 16;
  static constexpr std::uint32_t residents = 1;
  static constexpr std::uint32_t size = sub_groups * lanes;

  row_pass work;
  column_statistics found;

  void run(sycl::nd_item<1> item, std::uint8_t *) const {
    ext::release_successor();
    ext::wait_for_predecessor();
    if (work.norm == normalisation::groups)
      standardise(item);
    else
      fit_halves(item);
  }

private:
  [[nodiscard]] float pivot(std::uint32_t column) const {
    return work.input.data[column * work.input.column_stride];
  }

  void standardise(sycl::nd_item<1> item) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t rows = narrow(work.input.rows);
    const std::uint32_t first =
        narrow(static_cast<std::int64_t>(item.get_group(0)) * work.group_columns);
    const std::uint32_t columns = narrow(std::min(work.group_columns, work.input.columns - first));
    const auto average = [&](auto term) {
      float sum = 0;
#pragma unroll 4
      for (std::uint32_t i = id; i < found.bands * columns; i += size) {
        const std::uint32_t band = i / columns, column = first + i % columns;
        const auto count =
            static_cast<float>(std::min(found.band_rows, rows - band * found.band_rows));
        sum += term(count, pivot(column), found.sums(band)[column], found.squares(band)[column]);
      }
      return sycl::reduce_over_group(item.get_group(), sum, sycl::plus<float>()) /
             (static_cast<float>(rows) * static_cast<float>(columns));
    };
    const float mean =
        average([](float count, float start, float sum, float) { return count * start + sum; });
    const float variance = average([&](float count, float start, float sum, float squares) {
      return squares + (start - mean) * (2 * sum + count * (start - mean));
    });
    const float scale = 1 / sycl::sqrt(sycl::fmax(variance, 0.0F) + work.epsilon);

    const column_terms &terms = work.terms;
    for (std::uint32_t column = first + id; column < first + columns; column += size) {
      const float factor = terms.factor ? terms.factor_base + terms.factor[column] : 1;
      const float bias = (terms.bias ? terms.bias[column] : 0) - mean * scale * terms.scale;
      found.slopes()[column] = scale * terms.scale * factor;
      found.intercepts()[column] = bias * factor + (terms.offset ? terms.offset[column] : 0);
    }
  }

  /// No difference is larger than the root of a sum of squares that it is part of.
  void fit_halves(sycl::nd_item<1> item) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t band_quads = found.pitch() / 4;
    float squares = 0, start = 0;
#pragma unroll 8
    for (std::uint32_t i = id; i < found.bands * band_quads; i += size)
      squares =
          largest_magnitude(squares, quad_at(found.squares(i / band_quads) + i % band_quads * 4));
    for (std::uint32_t column = id; column < work.input.columns; column += size)
      start = sycl::fmax(start, sycl::fabs(pivot(column)));
    const std::int32_t excess = excess_exponent(sycl::reduce_over_group(
        item.get_group(), 2 * sycl::fmax(start, sycl::sqrt(squares)), sycl::maximum<float>()));

    for (std::uint32_t column = id; column < found.pitch(); column += size) {
      found.slopes()[column] = power_of_two(-excess);
      found.intercepts()[column] = 0;
    }
    if (id == 0)
      *work.scales = power_of_two(excess);
  }
};

} // namespace tandem::ggml::dense
