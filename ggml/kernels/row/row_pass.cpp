#include "kernels/row/row_pass.hpp"

#include "kernels/row/column_statistics.hpp"
#include "program/evaluate.hpp"

namespace tandem::ggml::tuned {
namespace {

/// A team of 8 or 32 lanes takes a row, or else the `WholeGroup`. A row norm reads it again, from
/// the nearest cache.
template <bool WholeGroup> struct row_kernel {
  static constexpr std::uint32_t sub_groups = 4;
  static constexpr std::uint32_t residents = 5;
  static constexpr std::uint32_t batch = 4; ///< float4s that a lane has under way

  row_pass work;
  column_statistics found; ///< without memory, unless the norm spans rows
  std::uint32_t team_bits;
  std::uint32_t output_rows;
  std::uint32_t output_columns;

  void run(sycl::nd_item<1> item, std::uint8_t *) const {
    const std::size_t id = item.get_global_id(0);
    // Spare teams repeat the last row without storing it, since lanes exchange values.
    const auto wanted = static_cast<std::uint32_t>(id >> team_bits);
    task mine = task_of(std::min(wanted, output_rows - 1));
    mine.stores = wanted < output_rows;
    mine.first_column = (static_cast<std::uint32_t>(id) & ((1U << team_bits) - 1)) * 4;
    mine.first_term = image_of(mine) * narrow(found.image_floats());
    ext::release_successor();
    if (id < divide_up(narrow(work.input.columns), 8U))
      prefetch_terms(work.terms, 8 * id);
    ext::wait_for_predecessor();

    if (work.norm == normalisation::root_mean_square || work.norm == normalisation::standard_score)
      measure(item, mine);
    const bool scales_rows = work.writes_f16 && !work.images.exists();
    // A row that turns out not to fit is written a second time.
    std::int32_t excess = work.images.exists() ? image_excess(item, mine) : 0;
#pragma nounroll
    for (int round = 0; round < 2; ++round) {
      const float largest = write_row(mine, power_of_two(-excess));
      if (!scales_rows)
        return;
      excess = excess_exponent(across_team(item, largest, sycl::maximum<float>()));
      if (!sycl::any_of_group(item.get_sub_group(), excess != 0))
        break;
    }
    if (mine.stores && mine.first_column == 0)
      work.scales[mine.row] = power_of_two(excess);
  }

private:
  struct task {
    std::uint32_t row;
    std::uint32_t source_row;
    bool is_border = false;
    bool stores = false;
    std::uint32_t first_column = 0;
    std::uint32_t first_term = 0; ///< Each image has terms of its own.
    float mean = 0;
    float scale = 1;
  };

  [[nodiscard]] std::uint32_t image_of(const task &mine) const {
    return found.images <= 1 ? 0 : mine.row / (output_rows / found.images);
  }

  [[nodiscard]] std::int32_t image_excess(sycl::nd_item<1> item, const task &mine) const {
    const float *const bounds = found.of_image(image_of(mine)).bounds();
    float bound = 0;
#pragma unroll 4
    for (std::uint32_t i = mine.first_column / 4; i < found.norm_groups; i += 1U << team_bits)
      bound = sycl::fmax(bound, bounds[i]);
    // A norm's bound is far above its usual results, which must not become too small.
    bound = across_team(item, bound, sycl::maximum<float>());
    const std::int32_t excess = excess_exponent(bound < 16 ? bound * 0x1p-12F : bound);
    if (mine.stores && mine.first_column == 0 &&
        mine.row == image_of(mine) * (output_rows / found.images))
      work.scales[image_of(mine)] = power_of_two(excess);
    return excess;
  }

  [[nodiscard]] task task_of(std::uint32_t row) const {
    const padding &images = work.images;
    if (!images.exists())
      return {row, row};
    const std::uint32_t line = row / images.outer_width();
    const std::uint32_t image = line / images.outer_height();
    // Left of the image and above it, these wrap around.
    std::uint32_t x = row - line * images.outer_width() - images.border_x;
    std::uint32_t y = line - image * images.outer_height() - images.border_y;
    if (images.zoom != 1) {
      x /= images.zoom;
      y /= images.zoom;
    }
    const bool is_border = x >= images.width || y >= images.height || image < images.empty_images;
    return {row,
            is_border ? 0 : ((image - images.empty_images) * images.height + y) * images.width + x,
            is_border};
  }

  template <class Operation>
  [[nodiscard]] float across_team(sycl::nd_item<1> item, float value, Operation operation) const {
    if constexpr (WholeGroup)
      return sycl::reduce_over_group(item.get_group(), value, operation);
    value = across_lanes<1, 8>(item.get_sub_group(), value, operation);
    const float whole = across_lanes<8, lanes>(item.get_sub_group(), value, operation);
    return team_bits == 3 ? value : whole;
  }

  [[nodiscard]] std::uint32_t column_of(const task &mine, std::uint32_t start,
                                        std::uint32_t i) const {
    return start + (4 * i << team_bits) + mine.first_column;
  }
  [[nodiscard]] std::uint32_t batch_columns() const { return 4 * batch << team_bits; }
  /// Loads are unconditional, so that they overlap: past the end they repeat the first columns.
  [[nodiscard]] std::uint32_t within_row(std::uint32_t column) const {
    return column < narrow(work.input.columns) ? column : 0;
  }

  void load(const float_matrix &matrix, const task &mine, std::uint32_t start,
            float4 (&values)[batch]) const {
    const float *const row = matrix.data + mine.source_row * matrix.row_stride;
#pragma unroll
    for (std::uint32_t i = 0; i < batch; ++i)
      values[i] = float4_at(row + within_row(column_of(mine, start, i)));
  }

  void measure(sycl::nd_item<1> item, task &mine) const {
    const std::uint32_t columns = narrow(work.input.columns);
#pragma nounroll
    for (int power = work.norm == normalisation::standard_score ? 1 : 2; power <= 2; ++power) {
      float sum = 0;
#pragma nounroll
      for (std::uint32_t start = 0; start < columns; start += batch_columns()) {
        float4 values[batch];
        load(work.input, mine, start, values);
#pragma unroll
        for (std::uint32_t i = 0; i < batch; ++i) {
          float part = 0;
#pragma unroll
          for (const float value : values[i].at)
            part += (value - mine.mean) * (power == 1 ? 1 : value - mine.mean);
          sum += column_of(mine, start, i) < columns ? part : 0;
        }
      }
      const float average =
          across_team(item, sum, sycl::plus<float>()) / static_cast<float>(columns);
      if (power == 1)
        mine.mean = average;
      else
        mine.scale = sycl::rsqrt(average + work.epsilon);
    }
  }

  void compute(const task &mine, std::uint32_t start, float4 (&values)[batch]) const {
    if (work.input.has_float4s()) {
      load(work.input, mine, start, values);
    } else {
      const float *const row = work.input.data + mine.source_row * work.input.row_stride;
#pragma unroll
      for (std::uint32_t i = 0; i < batch; ++i)
        values[i] = ragged_float4_at(work.input, row, column_of(mine, start, i));
    }
    float4 partners[batch] = {};
    if (work.partner.data)
      load(work.partner, mine, start, partners);

#pragma unroll
    for (std::uint32_t i = 0; i < batch; ++i) {
      const column_line line(work.terms, mine.first_term + within_row(column_of(mine, start, i)));
#pragma unroll
      for (int j = 0; j < 4; ++j)
        values[i].at[j] =
            (values[i].at[j] - mine.mean) * mine.scale * line.slope.at[j] + line.intercept.at[j];
    }
    if (work.function.exists()) {
#pragma unroll
      for (float4 &four : values)
        apply(work.function, four.at);
    }
    if (work.partner.data) {
#pragma unroll
      for (std::uint32_t i = 0; i < 4 * batch; ++i) {
        float &x = values[i / 4].at[i % 4];
        const float y = partners[i / 4].at[i % 4];
        x = work.multiplies_by_partner ? x * y : x + y;
      }
    }
  }

  /// Returns the largest magnitude of this lane, before `factor`.
  [[nodiscard]] float write_row(const task &mine, float factor) const {
    const std::int64_t row_start = mine.row * work.output_stride;
    float largest = 0;
#pragma nounroll
    for (std::uint32_t start = 0; start < output_columns; start += batch_columns()) {
      float4 values[batch];
      compute(mine, start, values);
#pragma unroll
      for (std::uint32_t i = 0; i < batch; ++i) {
        const std::uint32_t column = column_of(mine, start, i);
        if (!mine.stores || column >= output_columns)
          continue;
        if (!work.writes_f16) {
          *reinterpret_cast<float4 *>(static_cast<float *>(work.output) + row_start + column) =
              values[i];
          continue;
        }
        f16x4 as_f16{};
        if (!mine.is_border && column < narrow(work.input.columns)) {
          largest = largest_magnitude(largest, values[i]);
          as_f16 = to_f16(values[i], factor);
        }
        *reinterpret_cast<f16x4 *>(static_cast<std::uint16_t *>(work.output) + row_start + column) =
            as_f16;
      }
    }
    return largest;
  }
};

bool spans_rows(normalisation norm) {
  return norm == normalisation::groups || norm == normalisation::half_range;
}

column_statistics measure(stream &stream, const row_pass &work, void *scratch) {
  if (!spans_rows(work.norm))
    return {};
  const column_statistics found(work, stream.facts(), scratch);
  launch(stream.queue(), std::size_t{found.images} * found.strips * found.column_blocks,
         measure_columns_kernel::local_bytes,
         measure_columns_kernel{work.input, found, work.norm == normalisation::half_range});
  launch(stream.queue(), std::size_t{found.images} * found.norm_groups, 16,
         combine_columns_kernel{work, found});
  return found;
}

} // namespace

std::int64_t scratch_bytes(const row_pass &work, const device_facts &device) {
  return spans_rows(work.norm) ? column_statistics(work, device, nullptr).bytes() : 0;
}

void enqueue(stream &stream, const row_pass &work, void *scratch) {
  const std::int64_t rows = work.output_rows();
  const std::int64_t columns = work.writes_f16 ? padded_k(work.input.columns) : work.input.columns;
  // Small teams waste less of their last batch, but need many rows to fill the device.
  const bool has_small_teams =
      columns <= 256 || (columns <= 640 && rows >= std::int64_t{96} * stream.facts().compute_units);
  const bool has_large_teams =
      columns > 512 && rows <= std::int64_t{8} * stream.facts().compute_units;
  const column_statistics found = measure(stream, work, scratch);
  row_pass rest = work;
  if (spans_rows(work.norm))
    rest.terms = {.factor = found.slopes(), .offset = found.intercepts()};
  const auto run = [&]<class Kernel>(std::uint32_t team_size) {
    launch(stream.queue(), divide_up<std::int64_t>(rows * team_size, Kernel::sub_groups * lanes),
           16,
           Kernel{rest, found, narrow(std::countr_zero(team_size)), narrow(rows), narrow(columns)});
  };
  if (has_large_teams)
    run.operator()<row_kernel<true>>(row_kernel<true>::sub_groups * lanes);
  else
    run.operator()<row_kernel<false>>(has_small_teams ? 8 : lanes);
}

} // namespace tandem::ggml::tuned
