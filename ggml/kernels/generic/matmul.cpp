#include "kernels/generic/matmul.hpp"

#include "kernels/generic/algebra.hpp"
#include "kernels/generic/launch_shapes.hpp"
#include "kernels/generic/matmul_operands.hpp"
#include "kernels/generic/tiled_matmul.hpp"
#include "kernels/matmul/float_matmul.hpp"

#include <utility>

namespace tandem::ggml {
namespace {

// Few columns: a sub-group takes a row of weights, and its lanes take runs of it in turn.
constexpr int narrow_rows = 4;
constexpr int narrow_columns = 4;
constexpr int narrow_group_size = 128;
// So few results would be a handful of tiles, and leave the device idle.
constexpr int64_t most_small_results = 8192;

void multiply_row(const generic_matmul &work, const matmul_operands &operands, int64_t row,
                  int64_t first_column, const sycl::sub_group &lanes) {
  const int64_t columns = work.output.extent[1] - first_column;
  const int64_t step = int64_t{lanes.get_local_linear_range()} * run_length;
  float sums[narrow_columns] = {};
  for (int64_t k = int64_t{lanes.get_local_linear_id()} * run_length;
       operands.weights && k < work.weights.extent[0]; k += step) {
    float weights[run_length];
    read_run(work.weights, operands.weights + row * work.weights.stride[1], k, weights);
#pragma unroll
    for (int c = 0; c < narrow_columns; ++c) {
      if (c >= columns)
        continue;
      float values[run_length];
      load_run(work.input, operands.input + (first_column + c) * work.input.stride[1], k, values);
#pragma unroll
      for (int i = 0; i < run_length; ++i)
        sums[c] += weights[i] * values[i];
    }
  }
#pragma unroll
  for (int c = 0; c < narrow_columns; ++c) {
    if (c >= columns)
      continue;
    const float sum = sycl::reduce_over_group(lanes, sums[c], sycl::plus<float>());
    if (lanes.leader())
      store_result(work, operands, row, first_column + c, sum);
  }
}

void enqueue_narrow(sycl::queue &queue, const generic_matmul &work) {
  const index4 &extent = work.output.extent;
  const index4 tasks{pieces(extent[0], narrow_rows), pieces(extent[1], narrow_columns), extent[2],
                     extent[3]};
  queue.parallel_for(task_range(tasks, narrow_group_size), [=](sycl::nd_item<3> item) {
    begin_kernel();
    const index4 task = task_of(item, work.output.extent[2]);
    const matmul_operands operands = operands_of(work, task[2], task[3]);
    const sycl::sub_group lanes = item.get_sub_group();
    const int64_t end = std::min((task[0] + 1) * narrow_rows, work.output.extent[0]);
    for (int64_t row = task[0] * narrow_rows + lanes.get_group_linear_id(); row < end;
         row += lanes.get_group_linear_range())
      multiply_row(work, operands, row, task[1] * narrow_columns, lanes);
  });
}

/// Whether a row is so short that one lane would take all of it, and strides alone find it.
bool is_short(const generic_matmul &work) {
  const auto tiles = [&](int axis) {
    return work.weights.extent[axis] == 1 || work.weights.extent[axis] == work.output.extent[axis];
  };
  return work.weights.extent[0] <= run_length && is_float(work.weights.type) &&
         !work.experts.data && tiles(2) && tiles(3);
}

short_matmul as_short(const generic_matmul &work) {
  short_matmul made{
      work.weights,           work.input,          work.output, work.weights.extent[0],
      work.weights.stride[0], work.input.stride[0]};
  made.left.stride[0] = std::exchange(made.left.stride[1], 0);
  made.right.stride[0] = 0;
  for (const int axis : {2, 3})
    made.left.stride[axis] *= work.weights.extent[axis] == 1 ? 0 : 1;
  return made;
}

class wide_factors {
public:
  wide_factors(const generic_matmul &work, int64_t j, int64_t k)
      : m_work(work), m_operands(operands_of(work, j, k)) {}

  void read(bool is_row, int64_t line, int64_t first, tiled::slab_run to) const {
    float run[run_length] = {};
    if (m_operands.weights && is_row)
      read_run(m_work.weights, m_operands.weights + line * m_work.weights.stride[1], first, run);
    else if (m_operands.weights)
      load_run(m_work.input, m_operands.input + line * m_work.input.stride[1], first, run);
#pragma unroll
    for (int i = 0; i < run_length; ++i)
      to[i] = run[i];
  }

  void write(int64_t row, int64_t column, float sum) const {
    store_result(m_work, m_operands, row, column, sum);
  }

private:
  const generic_matmul &m_work;
  matmul_operands m_operands;
};

} // namespace

void enqueue(const launcher &on, const generic_matmul &work) {
  const bool is_narrow = work.output.extent[1] <= int64_t{2} * narrow_columns ||
                         work.output.elements() <= most_small_results;
  if (on.is_serial)
    enqueue_serial(on.queue, work);
  else if (is_narrow && is_short(work))
    enqueue(on, as_short(work));
  else if (is_narrow)
    enqueue_narrow(on.queue, work);
  else if (!tuned::try_float_matmul(on, work))
    tiled::multiply<wide_factors>(on.queue, work, work.output.extent, work.weights.extent[0]);
}

} // namespace tandem::ggml
