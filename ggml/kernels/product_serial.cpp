// The product for a CPU. One work-item takes a block of the output, unpacks a stretch of each of
// its rows once, and multiplies that by each column in loops that the compiler turns into vectors.
#include "kernels/launch_shapes.hpp"
#include "kernels/product_operands.hpp"

#include <sycl/ext/tandem/kernel_attributes.hpp>

namespace tandem::ggml {
namespace {

constexpr int block_rows = 16;
constexpr int block_columns = 16;
constexpr int stretch_runs = 32;
constexpr int64_t stretch_length = int64_t{stretch_runs} * run_length;

using stretch = float[stretch_runs][run_length];
using run_vector = float __attribute__((vector_size(run_length * sizeof(float)), aligned(4)));

// Chooses the format once for a whole stretch, where `read_run` would for each run.
void read_stretch(const tensor_view &view, uint8_t *row, int64_t first, int runs, stretch &out) {
  int done = 0;
  visit_format_of(view, [&]<class Format>(const Format &format) {
    if (view.stride[0] != Format::block_bytes)
      return;
    const int64_t whole = std::min<int64_t>(runs, (view.extent[0] - first) / run_length);
    for (; done < whole; ++done)
      unpack_run(format, row, first + int64_t{done} * run_length, out[done]);
  });
  for (; done < runs; ++done)
    load_run(view, row, first + int64_t{done} * run_length, out[done]);
}

float dot(const stretch &left, const stretch &right, int runs) {
  run_vector sums = {};
  for (int run = 0; run < runs; ++run)
    sums += *reinterpret_cast<const run_vector *>(left[run]) *
            *reinterpret_cast<const run_vector *>(right[run]);
  float quarters[4];
  for (int i = 0; i < 4; ++i)
    quarters[i] = (sums[i] + sums[i + 8]) + (sums[i + 4] + sums[i + 12]);
  return (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
}

void multiply_block(const product &work, const product_operands &operands, int64_t first_row,
                    int64_t first_column) {
  const int64_t rows = std::min<int64_t>(block_rows, work.output.extent[0] - first_row);
  const int64_t columns = std::min<int64_t>(block_columns, work.output.extent[1] - first_column);
  const int64_t length = work.weights.extent[0];
  float sums[block_columns][block_rows] = {};
  alignas(64) stretch values[block_columns];
  alignas(64) stretch weights;
  for (int64_t first = 0; first < length; first += stretch_length) {
    const auto runs =
        static_cast<int>(pieces(std::min(length - first, stretch_length), run_length));
    for (int64_t c = 0; c < columns; ++c)
      for (int run = 0; run < runs; ++run)
        load_run(work.input, operands.input + (first_column + c) * work.input.stride[1],
                 first + int64_t{run} * run_length, values[c][run]);
    for (int64_t r = 0; r < rows; ++r) {
      read_stretch(work.weights, operands.weights + (first_row + r) * work.weights.stride[1], first,
                   runs, weights);
      for (int64_t c = 0; c < columns; ++c)
        sums[c][r] += dot(weights, values[c], runs);
    }
  }
  for (int64_t c = 0; c < columns; ++c)
    for (int64_t r = 0; r < rows; ++r)
      store_result(work, operands, first_row + r, first_column + c, sums[c][r]);
}

} // namespace

void enqueue_serial(sycl::queue &queue, const product &work) {
  const index4 &extent = work.output.extent;
  const index4 tasks{pieces(extent[0], block_rows), pieces(extent[1], block_columns), extent[2],
                     extent[3]};
  queue.parallel_for(task_range(tasks, 1), [=](sycl::nd_item<3> item) TANDEM_TARGETS("cpu") {
    begin_kernel();
    const index4 task = task_of(item, work.output.extent[2]);
    const product_operands operands = operands_of(work, task[2], task[3]);
    if (operands.weights)
      multiply_block(work, operands, task[0] * block_rows, task[1] * block_columns);
  });
}

} // namespace tandem::ggml
