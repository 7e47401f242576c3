// Norms over all rows of each image: two kernels boil them down to a line for each column.
#pragma once

#include "kernels/row/float4_arithmetic.hpp"
#include "kernels/row/row_pass.hpp"

#include <algorithm>

namespace tandem::ggml::tuned {

/// Sums over strips of rows. They are of the differences from the first row, so that a large mean
/// does not drown a small variance.
struct column_statistics {
  static constexpr std::uint32_t block_columns = 4 * lanes;
  static constexpr std::int64_t least_strip_rows = 64;
  static constexpr std::int64_t groups_per_unit = 4;

  std::uint32_t image_rows = 0, images = 0, norm_groups = 0;
  std::uint32_t column_blocks = 0, strip_rows = 0, strips = 0; ///< `strips` of each image
  float *memory = nullptr;

  column_statistics() = default;
  column_statistics(const row_pass &work, const device_facts &device, void *scratch)
      : image_rows(narrow(work.image_rows)), images(narrow(work.input.rows / work.image_rows)),
        norm_groups(work.norm == normalisation::groups
                        ? narrow(divide_up(work.input.columns, work.group_columns))
                        : 1),
        column_blocks(divide_up(narrow(work.input.columns), block_columns)),
        strip_rows(
            narrow(std::max(least_strip_rows, divide_up(work.input.rows * column_blocks,
                                                        groups_per_unit * device.compute_units)))),
        strips(divide_up(image_rows, strip_rows)), memory(static_cast<float *>(scratch)) {}

  [[nodiscard]] std::uint32_t pitch() const { return column_blocks * block_columns; }
  [[nodiscard]] std::int64_t image_floats() const {
    return std::int64_t{pitch()} * (3 + 2 * strips);
  }
  [[nodiscard]] std::int64_t bytes() const { return 4 * image_floats() * images; }
  [[nodiscard]] column_statistics of_image(std::uint32_t image) const {
    column_statistics own = *this;
    own.memory += image * image_floats();
    return own;
  }

  [[nodiscard]] float *slopes() const { return memory; }
  [[nodiscard]] float *intercepts() const { return memory + pitch(); }
  /// For each of the norm's groups, a magnitude that none of its results exceeds.
  [[nodiscard]] float *bounds() const { return memory + 2 * pitch(); }
  [[nodiscard]] float *sums(std::uint32_t strip) const {
    return memory + pitch() * (3 + 2 * strip);
  }
  [[nodiscard]] float *squares(std::uint32_t strip) const { return sums(strip) + pitch(); }
};

inline float_matrix image_of(float_matrix input, const column_statistics &found,
                             std::uint32_t image) {
  input.data += std::int64_t{image} * found.image_rows * input.row_stride;
  input.rows = found.image_rows;
  return input;
}

inline float finite_magnitude(float value) { return sycl::isfinite(value) ? sycl::fabs(value) : 0; }

/// A group sums a block of columns over a strip.
struct measure_columns_kernel {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t residents = column_statistics::groups_per_unit;
  static constexpr std::uint32_t local_bytes = sizeof(float4) * 2 * sub_groups * lanes;

  float_matrix all_input;
  column_statistics all_found;
  bool finds_peaks; ///< The largest finite magnitudes take the place of the squares.

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    constexpr std::uint32_t batch = 4;
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t image = group / all_found.column_blocks / all_found.strips;
    const float_matrix input = image_of(all_input, all_found, image);
    const column_statistics found = all_found.of_image(image);
    const std::uint32_t strip = group / found.column_blocks % found.strips;
    const std::uint32_t column = (group % found.column_blocks * lanes + id % lanes) * 4;
    const std::uint32_t end = std::min((strip + 1) * found.strip_rows, narrow(input.rows));
    ext::release_successor();
    ext::wait_for_predecessor();

    const float4 pivot = ragged_float4_at(input, input.data, column);
    float4 sums{}, squares{};
    const std::uint32_t first =
        column < input.columns ? strip * found.strip_rows + id / lanes : end;
#pragma nounroll
    for (std::uint32_t row = first; row < end; row += batch * sub_groups) {
      // Past the end the first row stands in, which adds nothing.
      const auto row_at = [&](std::uint32_t i) {
        const std::uint32_t wanted = row + i * sub_groups;
        return input.data + (wanted < end ? wanted : 0) * input.row_stride;
      };
      float4 values[batch];
      if (input.has_float4s()) {
#pragma unroll
        for (std::uint32_t i = 0; i < batch; ++i)
          values[i] = float4_at(row_at(i) + column);
      } else {
#pragma unroll
        for (std::uint32_t i = 0; i < batch; ++i)
          values[i] = ragged_float4_at(input, row_at(i), column);
      }
#pragma unroll
      for (std::uint32_t i = 0; i < 4 * batch; ++i) {
        const float difference = values[i / 4].at[i % 4] - pivot.at[i % 4];
        sums.at[i % 4] += difference;
        squares.at[i % 4] =
            finds_peaks ? sycl::fmax(squares.at[i % 4], finite_magnitude(values[i / 4].at[i % 4]))
                        : squares.at[i % 4] + difference * difference;
      }
    }

    auto *const shared = reinterpret_cast<float4 *>(local);
    shared[id] = sums;
    shared[sub_groups * lanes + id] = squares;
    sycl::group_barrier(item.get_group());
    if (id >= 2 * lanes)
      return;
    float4 total{};
#pragma unroll
    for (std::uint32_t part = 0; part < sub_groups; ++part)
      for (int i = 0; i < 4; ++i) {
        const float term = shared[(id / lanes * sub_groups + part) * lanes + id % lanes].at[i];
        total.at[i] = finds_peaks ? sycl::fmax(total.at[i], term) : total.at[i] + term;
      }
    *reinterpret_cast<float4 *>(found.sums(strip) + id / lanes * found.pitch() + column) = total;
  }
};

/// A group turns the sums of a group of columns into lines, which take in the pass's own terms.
struct combine_columns_kernel {
  static constexpr std::uint32_t sub_groups = 16;
  static constexpr std::uint32_t residents = 1;
  static constexpr std::uint32_t size = sub_groups * lanes;

  row_pass work;
  column_statistics all_found;

  void run(sycl::nd_item<1> item, std::uint8_t *) const {
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t image = group / all_found.norm_groups;
    const column_statistics found = all_found.of_image(image);
    ext::release_successor();
    if (const auto column = 8 * static_cast<std::uint32_t>(item.get_global_id(0));
        column < work.input.columns)
      prefetch_terms(work.terms, column);
    ext::wait_for_predecessor();
    const float own = work.norm == normalisation::groups
                          ? standardise(item, found, image_of(work.input, found, image))
                          : find_peak(item, found);
    const float bound = sycl::reduce_over_group(item.get_group(), own, sycl::maximum<float>());
    if (item.get_local_id(0) == 0)
      found.bounds()[group % found.norm_groups] = bound;
  }

private:
  [[nodiscard]] float standardise(sycl::nd_item<1> item, const column_statistics &found,
                                  const float_matrix &input) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t rows = found.image_rows;
    const std::uint32_t first = narrow(item.get_group(0) % found.norm_groups * work.group_columns);
    const std::uint32_t columns = narrow(std::min(work.group_columns, input.columns - first));
    const auto pivot = [&](std::uint32_t column) {
      return input.data[column * input.column_stride];
    };
    const auto average = [&](auto term) {
      float sum = 0;
#pragma unroll 4
      for (std::uint32_t i = id; i < found.strips * columns; i += size) {
        const std::uint32_t strip = i / columns, column = first + i % columns;
        const auto count =
            static_cast<float>(std::min(found.strip_rows, rows - strip * found.strip_rows));
        sum += term(count, pivot(column), found.sums(strip)[column], found.squares(strip)[column]);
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
    // No standard score exceeds the root of their number.
    const float reach = scale * sycl::sqrt(sycl::fmax(variance, 0.0F) * static_cast<float>(rows) *
                                           static_cast<float>(columns));
    float bound = 0;
    for (std::uint32_t column = first + id; column < first + columns; column += size) {
      const float factor = terms.factor ? terms.factor_base + terms.factor[column] : 1;
      const float shift = (terms.bias ? terms.bias[column] : 0) * factor +
                          (terms.offset ? terms.offset[column] : 0);
      const float slope = scale * terms.scale * factor;
      found.slopes()[column] = slope;
      found.intercepts()[column] = shift - mean * slope;
      bound = sycl::fmax(
          bound, finite_magnitude(reach * sycl::fabs(terms.scale * factor) + sycl::fabs(shift)));
    }
    return bound;
  }

  [[nodiscard]] static float find_peak(sycl::nd_item<1> item, const column_statistics &found) {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t strip_float4s = found.pitch() / 4;
    float peak = 0;
#pragma unroll 8
    for (std::uint32_t i = id; i < found.strips * strip_float4s; i += size)
      peak = largest_magnitude(peak,
                               float4_at(found.squares(i / strip_float4s) + i % strip_float4s * 4));
    for (std::uint32_t column = id; column < found.pitch(); column += size) {
      found.slopes()[column] = 1;
      found.intercepts()[column] = 0;
    }
    return peak;
  }
};

} // namespace tandem::ggml::tuned
