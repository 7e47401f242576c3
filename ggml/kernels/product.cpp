#include "kernels/product.hpp"

#include "kernels/launch_shapes.hpp"
#include "kernels/product_operands.hpp"

namespace tandem::ggml {
namespace {

// Few columns: a sub-group takes a row of weights, and its lanes take runs of it in turn.
constexpr int narrow_rows = 4;
constexpr int narrow_columns = 4;
constexpr int narrow_group_size = 128;

void multiply_row(const product &work, const product_operands &operands, int64_t row,
                  int64_t first_column, const sycl::sub_group &lanes) {
  const int64_t columns = work.output.extent[1] - first_column;
  const int64_t step = int64_t{lanes.get_local_linear_range()} * run_length;
  float sums[narrow_columns] = {};
  for (int64_t k = int64_t{lanes.get_local_linear_id()} * run_length; k < work.weights.extent[0];
       k += step) {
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

void enqueue_narrow(sycl::queue &queue, const product &work) {
  const index4 &extent = work.output.extent;
  const index4 tasks{pieces(extent[0], narrow_rows), pieces(extent[1], narrow_columns), extent[2],
                     extent[3]};
  queue.parallel_for(task_range(tasks, narrow_group_size), [=](sycl::nd_item<3> item) {
    begin_kernel();
    const index4 task = task_of(item, work.output.extent[2]);
    const product_operands operands = operands_of(work, task[2], task[3]);
    if (!operands.weights)
      return;
    const sycl::sub_group lanes = item.get_sub_group();
    const int64_t end = std::min((task[0] + 1) * narrow_rows, work.output.extent[0]);
    for (int64_t row = task[0] * narrow_rows + lanes.get_group_linear_id(); row < end;
         row += lanes.get_group_linear_range())
      multiply_row(work, operands, row, task[1] * narrow_columns, lanes);
  });
}

// Many columns: a work-group takes a square tile of the output, and each item a patch of that.
// The operands pass through local memory a slab at a time: depth by depth, a tile's side of weights
// and then one of inputs.
constexpr int tile_side = 64;
constexpr int patch_side = 4;
constexpr int patches = tile_side / patch_side;
constexpr int tile_group_size = patches * patches;
constexpr int slab_width = 2 * tile_side;
constexpr int slab_depth = tile_group_size / slab_width * run_length;

using patch = float[patch_side][patch_side];

// Each item of the group brings one run.
void fill_slab(const product &work, const product_operands &operands, const index4 &task,
               int64_t first, int member, float *slab) {
  const int place = member % slab_width;
  const int depth = member / slab_width * run_length;
  const bool is_weight = place < tile_side;
  const int64_t line = (is_weight ? task[0] : task[1]) * tile_side + place % tile_side;
  float run[run_length] = {};
  if (first + depth < work.weights.extent[0]) {
    if (is_weight && line < work.output.extent[0])
      read_run(work.weights, operands.weights + line * work.weights.stride[1], first + depth, run);
    else if (!is_weight && line < work.output.extent[1])
      load_run(work.input, operands.input + line * work.input.stride[1], first + depth, run);
  }
#pragma unroll
  for (int i = 0; i < run_length; ++i)
    slab[(depth + i) * slab_width + place] = run[i];
}

// A patch's rows and columns are `patches` apart, so that neighbours read neighbouring words.
void multiply_slab(const float *slab, int member, patch &sums) {
  const float *weights = slab + member % patches;
  const float *values = slab + tile_side + member / patches;
#pragma unroll 4
  for (int offset = 0; offset < slab_depth * slab_width; offset += slab_width)
#pragma unroll
    for (int c = 0; c < patch_side; ++c)
#pragma unroll
      for (int r = 0; r < patch_side; ++r)
        sums[c][r] += weights[offset + r * patches] * values[offset + c * patches];
}

void store_patch(const product &work, const product_operands &operands, const index4 &task,
                 int member, const patch &sums) {
#pragma unroll
  for (int c = 0; c < patch_side; ++c)
#pragma unroll
    for (int r = 0; r < patch_side; ++r) {
      const int64_t row = task[0] * tile_side + (member % patches + r * patches);
      const int64_t column = task[1] * tile_side + (member / patches + c * patches);
      if (row < work.output.extent[0] && column < work.output.extent[1])
        store_result(work, operands, row, column, sums[c][r]);
    }
}

void enqueue_tiled(sycl::queue &queue, const product &work) {
  const index4 &extent = work.output.extent;
  const index4 tasks{pieces(extent[0], tile_side), pieces(extent[1], tile_side), extent[2],
                     extent[3]};
  queue.submit([&](sycl::handler &handler) {
    const sycl::local_accessor<float> slab(sycl::range<1>(size_t{slab_depth} * slab_width),
                                           handler);
    handler.parallel_for(task_range(tasks, tile_group_size), [=](sycl::nd_item<3> item) {
      begin_kernel();
      const index4 task = task_of(item, work.output.extent[2]);
      const product_operands operands = operands_of(work, task[2], task[3]);
      if (!operands.weights)
        return;
      const auto member = static_cast<int>(item.get_local_id(2));
      patch sums = {};
      for (int64_t first = 0; first < work.weights.extent[0]; first += slab_depth) {
        fill_slab(work, operands, task, first, member, &slab[0]);
        sycl::group_barrier(item.get_group());
        multiply_slab(&slab[0], member, sums);
        sycl::group_barrier(item.get_group());
      }
      store_patch(work, operands, task, member, sums);
    });
  });
}

} // namespace

void enqueue(const launcher &on, const product &work) {
  if (on.is_serial)
    enqueue_serial(on.queue, work);
  else if (work.output.extent[1] <= int64_t{2} * narrow_columns)
    enqueue_narrow(on.queue, work);
  else
    enqueue_tiled(on.queue, work);
}

} // namespace tandem::ggml
