// A group computes 128 columns of some rows. Both operands arrive in local memory a few steps
// ahead. Each row is fetched from an address of its own, so a convolution's windows are never
// written out.
#pragma once

#include "kernels/matmul/f16_matmul.hpp"
#include "kernels/row/float4_arithmetic.hpp"
#include "tile/fragments.hpp"

#include <sycl/ext/tandem/async_copy.hpp>

#include <algorithm>

namespace tandem::ggml::tuned {

struct f16_matmul_shape {
  static constexpr std::uint32_t columns = 128;

  std::uint32_t first_row; ///< of the launch
  std::uint32_t rows;      ///< of a group
  std::uint32_t row_blocks;
  std::uint32_t column_blocks;
  std::uint32_t steps; ///< of 64 in K, through all taps
  std::uint32_t splits;
  std::uint32_t split_steps;

  static constexpr std::uint32_t stages(std::uint32_t rows) { return rows == 256 ? 4 : 3; }
  static constexpr std::uint32_t stage_bytes(std::uint32_t rows) {
    return shared_tile::bytes(rows + columns);
  }
  static constexpr std::uint32_t local_bytes(std::uint32_t rows) {
    return stages(rows) * stage_bytes(rows);
  }
};

/// Turns the sums of four columns into results.
class column_epilogue {
public:
  struct row_terms {
    float scale;
    float4 residual;
  };

  column_epilogue(const f16_matmul &work, std::uint32_t column)
      : m_work(work), m_column(column), m_line(work.terms, column) {
    if (work.weight_scales) {
      const float4 scales = float4_at(work.weight_scales + column);
#pragma unroll
      for (int i = 0; i < 4; ++i)
        m_line.slope.at[i] *= scales.at[i];
    }
  }

  [[nodiscard]] row_terms terms_of(std::uint32_t row) const {
    const float_matrix &residual = m_work.residual;
    return {m_work.input_scales
                ? m_work.input_scales[m_work.scale_rows == 1 ? row : row / m_work.scale_rows]
                : 1,
            residual.data ? float4_at(residual.data + row * residual.row_stride + m_column)
                          : float4{}};
  }

  void store(std::uint32_t row, float4 sums, const row_terms &terms) const {
#pragma unroll
    for (int i = 0; i < 4; ++i)
      sums.at[i] = sums.at[i] * terms.scale * m_line.slope.at[i] + m_line.intercept.at[i] +
                   terms.residual.at[i];
    *reinterpret_cast<float4 *>(m_work.output + row * m_work.output_stride() + m_column) = sums;
  }

private:
  const f16_matmul &m_work;
  std::uint32_t m_column;
  column_line m_line;
};

/// With splits, `work` has no terms, and its output has room for the launch's rows from each.
template <std::uint32_t Rows> struct f16_matmul_kernel {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t residents = Rows == 256 ? 1 : 2;

  f16_matmul work;
  f16_matmul_shape shape;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const task mine = task_of(static_cast<std::uint32_t>(item.get_group(0)));
    multiply(item, local, mine);
    sycl::group_barrier(item.get_group());
    finish(static_cast<std::uint32_t>(item.get_local_id(0)), local, mine);
  }

private:
  static constexpr std::uint32_t columns = f16_matmul_shape::columns;
  static constexpr std::uint32_t stages = f16_matmul_shape::stages(Rows);
  static constexpr std::uint32_t stage_bytes = f16_matmul_shape::stage_bytes(Rows);
  static constexpr std::uint32_t input_bytes = shared_tile::bytes(Rows);
  static constexpr std::uint32_t sum_pitch = columns + 4;
  static_assert(Rows * sum_pitch * sizeof(float) <= stages * stage_bytes);
  /// Operands are addressed in octets of f16. Eight work-items fetch a step of one line.
  using octet = vec<std::uint16_t, 8>;
  static constexpr std::uint32_t lines_at_once = sub_groups * lanes / 8;

  struct task {
    std::uint32_t first_row, first_column, split;
  };

  /// Groups that run together cover a rectangle, and so find most of their operands in the cache.
  [[nodiscard]] task task_of(std::uint32_t group) const {
    constexpr std::uint32_t strip = 8;
    const std::uint32_t blocks = shape.row_blocks * shape.column_blocks, block = group % blocks;
    const std::uint32_t top = block / (strip * shape.column_blocks) * strip;
    const std::uint32_t height = std::min(strip, shape.row_blocks - top);
    const std::uint32_t within = block - top * shape.column_blocks;
    return {shape.first_row + (top + within % height) * Rows, within / height * columns,
            group / blocks};
  }

  /// A work-item's share of the fetching. Lines past the end repeat the last one.
  class fetcher {
  public:
    fetcher(const f16_matmul &work, const task &mine, std::uint32_t id, std::uint32_t first_step)
        : m_work(work), m_place(shared_tile::offset(id % 8 * 8, id / 8)),
          m_weight_offset(first_step * 8), m_step(first_step % tap_steps()),
          m_tap(first_step / tap_steps() % work.x.taps),
          m_tap_row(first_step / tap_steps() / work.x.taps % work.y.taps) {
      const convolution_axis &x = work.x, &y = work.y, &z = work.z;
      const std::uint32_t tap_plane = first_step / tap_steps() / x.taps / y.taps;
      const std::uint32_t lines = tap_plane * z.dilation * y.pixels + m_tap_row * y.dilation;
      m_input_offset = (lines * x.pixels + m_tap * x.dilation) * pixel_octets() + m_step * 8;
#pragma unroll
      for (std::uint32_t i = 0; i < Rows / lines_at_once; ++i) {
        std::uint32_t pixel =
            std::min(mine.first_row + i * lines_at_once + id / 8, narrow(work.rows) - 1);
        if (x.pixels * y.pixels * z.pixels != 1) {
          const std::uint32_t line = pixel / x.places, plane = line / y.places;
          pixel = (plane * z.stride * y.pixels + (line - plane * y.places) * y.stride) * x.pixels +
                  (pixel - line * x.places) * x.stride;
        }
        m_inputs[i] = pixel * pixel_octets() + id % 8;
      }
#pragma unroll
      for (std::uint32_t i = 0; i < columns / lines_at_once; ++i)
        m_weights[i] =
            std::min(mine.first_column + i * lines_at_once + id / 8, narrow(work.columns) - 1) *
                narrow(work.weight_stride / 8) +
            id % 8;
    }

    /// Asks the cache for the weights of up to eight `steps`: those who share a line take one each.
    void prefetch(std::uint32_t id, std::uint32_t steps) const {
#pragma unroll
      for (const std::uint32_t line : m_weights)
        if (id % 8 < steps)
          ext::prefetch_line(reinterpret_cast<const octet *>(m_work.weights) +
                             (line + m_weight_offset + id % 8 * 8));
    }

    void fetch_next(std::uint8_t *stage) {
      constexpr std::uint32_t bytes_at_once = shared_tile::bytes(lines_at_once);
#pragma unroll
      for (std::uint32_t i = 0; i < Rows / lines_at_once; ++i)
        ext::start_copy(stage + m_place + i * bytes_at_once,
                        reinterpret_cast<const octet *>(m_work.input) +
                            (m_inputs[i] + m_input_offset));
#pragma unroll
      for (std::uint32_t i = 0; i < columns / lines_at_once; ++i)
        ext::start_copy(stage + m_place + input_bytes + i * bytes_at_once,
                        reinterpret_cast<const octet *>(m_work.weights) +
                            (m_weights[i] + m_weight_offset));
      advance();
    }

  private:
    [[nodiscard]] std::uint32_t tap_steps() const { return narrow(m_work.k) / 64; }
    [[nodiscard]] std::uint32_t pixel_octets() const { return narrow(m_work.k) / 8; }

    void advance() {
      const convolution_axis &x = m_work.x, &y = m_work.y;
      const bool ends_tap = m_step + 1 == tap_steps();
      const bool ends_row = ends_tap && m_tap + 1 == x.taps;
      const bool ends_plane = ends_row && m_tap_row + 1 == y.taps;
      const std::uint32_t skipped_pixels =
          (ends_tap ? x.dilation - 1 : 0) +
          (ends_row ? y.dilation * x.pixels - x.taps * x.dilation : 0) +
          (ends_plane ? (m_work.z.dilation * y.pixels - y.taps * y.dilation) * x.pixels : 0);
      m_step = ends_tap ? 0 : m_step + 1;
      m_tap = ends_row ? 0 : m_tap + static_cast<std::uint32_t>(ends_tap);
      m_tap_row = ends_plane ? 0 : m_tap_row + static_cast<std::uint32_t>(ends_row);
      m_input_offset += 8 + skipped_pixels * pixel_octets();
      m_weight_offset += 8;
    }

    const f16_matmul &m_work;
    std::uint32_t m_place;
    std::uint32_t m_weight_offset;
    std::uint32_t m_step; ///< within a tap
    std::uint32_t m_tap;  ///< along x
    std::uint32_t m_tap_row;
    std::uint32_t m_input_offset;
    std::uint32_t m_inputs[Rows / lines_at_once];
    std::uint32_t m_weights[columns / lines_at_once];
  };

  /// Leaves the sums in local memory.
  void multiply(sycl::nd_item<1> item, std::uint8_t *local, const task &mine) const {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t lane = id % lanes;
    const std::uint32_t first_step = mine.split * shape.split_steps;
    const std::uint32_t steps = std::min(shape.split_steps, shape.steps - first_step);
    fetcher operands(work, mine, id, first_step);
    const auto stage_of = [&](std::uint32_t step) { return local + step % stages * stage_bytes; };
    const auto fetch = [&](std::uint32_t step) {
      if (step < steps)
        operands.fetch_next(stage_of(step));
      ext::commit_copies();
    };
    const auto share_copies = [&] {
      shared_tile::publish();
      sycl::group_barrier(item.get_group());
    };
    // A step is shorter than a trip to memory. The other blocks of rows find these in the cache.
    if (mine.first_row == shape.first_row) {
      operands.prefetch(id, steps);
      if (const std::uint32_t column = mine.first_column + 8 * id;
          8 * id < columns && column < work.columns)
        prefetch_terms(work.terms, column);
    }
    ext::wait_for_predecessor();
    ext::release_successor();
#pragma unroll
    for (std::uint32_t step = 0; step + 1 < stages; ++step)
      fetch(step);
    ext::wait_for_copies<stages - 2>();
    share_copies();

    accumulator<Rows> sums;
    const auto take = [&](std::uint32_t step, a_fragment &weights) {
      weights.load(stage_of(step) + input_bytes, id / lanes * fragment_rows, lane);
      sums.start_matmul(weights, stage_of(step));
      wait_for_earlier_matmuls();
      ext::wait_for_copies<stages - 3>();
      share_copies(); // nobody reads the previous stage any more, either
      fetch(step + stages - 1);
    };
    // A matmul still reads its weights while the next one's are loaded.
    a_fragment even, odd;
    std::uint32_t step = 0;
    if (steps % 2 != 0) {
      take(step++, even);
      sums.finish();
    }
#pragma nounroll
    for (; step < steps; step += 2) {
      take(step, even);
      take(step + 1, odd);
    }
    sums.finish();
    sycl::group_barrier(item.get_group());
    sums.store_transposed(reinterpret_cast<float *>(local) + id / lanes * fragment_rows, sum_pitch,
                          lane);
  }

  void finish(std::uint32_t id, const std::uint8_t *local, const task &mine) const {
    constexpr std::uint32_t batch = Rows / 16; // rows whose residuals are under way
    const std::uint32_t column = mine.first_column + id % lanes * 4;
    if (column >= work.columns)
      return;
    const column_epilogue finish_columns(work, column);
    const float *const sums = reinterpret_cast<const float *>(local) + id % lanes * 4;
    const std::uint32_t rows = std::min(Rows, narrow(work.rows) - mine.first_row);
    const std::uint32_t first_output =
        mine.first_row +
        (shape.splits == 1 ? 0
                           : mine.split * (narrow(work.rows) - shape.first_row) - shape.first_row);
#pragma nounroll
    for (std::uint32_t row = id / lanes; row < rows; row += batch * sub_groups) {
      column_epilogue::row_terms terms[batch];
#pragma unroll
      for (std::uint32_t i = 0; i < batch; ++i)
        terms[i] =
            finish_columns.terms_of(mine.first_row + std::min(row + i * sub_groups, rows - 1));
#pragma unroll
      for (std::uint32_t i = 0; i < batch; ++i)
        if (const std::uint32_t at = row + i * sub_groups; at < rows)
          finish_columns.store(first_output + at, float4_at(sums + at * sum_pitch), terms[i]);
    }
  }
};

} // namespace tandem::ggml::tuned
