#include "kernels/matmul/f16_matmul.hpp"

#include "kernels/matmul/f16_matmul_kernel.hpp"

#include <limits>
#include <vector>

namespace tandem::ggml::tuned {
namespace {

/// Adds the splits' sums in a fixed order, and finishes them.
struct join_splits_kernel {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t residents = 4;

  f16_matmul work;
  const float *parts;
  std::uint32_t first_row;
  std::uint32_t splits;

  void run(sycl::nd_item<1> item, std::uint8_t *) const {
    const auto id = static_cast<std::uint32_t>(item.get_global_id(0));
    const std::uint32_t row_float4s = narrow(work.output_stride() / 4),
                        row = first_row + id / row_float4s;
    ext::release_successor();
    // The matmul has waited before it let this start, so all but its sums can be read.
    const column_epilogue finish_columns(work, id % row_float4s * 4);
    const column_epilogue::row_terms terms =
        finish_columns.terms_of(std::min(row, narrow(work.rows) - 1));
    ext::wait_for_predecessor();
    if (row >= work.rows)
      return;
    float4 sums{};
#pragma unroll 8
    for (std::uint32_t split = 0; split < splits; ++split)
      add_to(sums, float4_at(parts + (split * (work.rows - first_row) * row_float4s + id) * 4));
    finish_columns.store(row, sums, terms);
  }
};

/// In cycles of a compute unit, fitted to the times of Stable Diffusion's matmuls in each shape.
/// Small groups run in pairs, and one that is left over waits for memory in each step.
struct block_cost {
  std::uint32_t rows;
  std::int64_t lone_step, shared_step, each_group, once;
};
constexpr block_cost block_costs[] = {
    {256, 1350, 1350, 9900, 2300}, {128, 1780, 840, 3400, 4700}, {32, 1070, 525, 870, 5100}};
constexpr std::int64_t join_cycles = 1000;
constexpr std::int64_t joined_bytes_per_cycle = 14;
constexpr std::uint32_t max_splits = 32;

struct timed_shape {
  f16_matmul_shape shape{};
  std::int64_t cycles = std::numeric_limits<std::int64_t>::max();
};

/// For the rows from `first` to `end`.
timed_shape choose_shape(const f16_matmul &work, std::uint32_t first, std::uint32_t end,
                         const device_facts &device) {
  const std::uint32_t steps = narrow(work.k / 64 * work.x.taps * work.y.taps * work.z.taps);
  const std::uint32_t column_blocks = divide_up(narrow(work.columns), f16_matmul_shape::columns);
  const std::int64_t units = device.compute_units;
  timed_shape best;
  for (const block_cost &cost : block_costs) {
    if (f16_matmul_shape::local_bytes(cost.rows) >
        static_cast<std::uint32_t>(device.local_memory_bytes))
      continue;
    const std::uint32_t row_blocks = divide_up(end - first, cost.rows);
    const std::int64_t blocks = std::int64_t{row_blocks} * column_blocks;
    // Only a launch that ends with the matrix can split K.
    const std::uint32_t most =
        blocks < 4 * units && end == work.rows ? std::min(steps, max_splits) : 1;
    for (std::uint32_t wanted = 1; wanted <= most; ++wanted) {
      const std::uint32_t split_steps = divide_up(steps, wanted);
      const std::uint32_t splits = divide_up(steps, split_steps);
      const std::int64_t turns = divide_up(blocks * splits, units);
      std::int64_t cycles =
          cost.once + turns * cost.each_group +
          split_steps * (turns / 2 * 2 * cost.shared_step + turns % 2 * cost.lone_step);
      if (splits > 1)
        cycles += join_cycles + 4 * work.columns * (end - first) * (splits + 1) /
                                    (units * joined_bytes_per_cycle);
      if (cycles < best.cycles)
        best = {{first, cost.rows, row_blocks, column_blocks, steps, splits, split_steps}, cycles};
    }
  }
  return best;
}

/// The rows that would leave a last turn of the largest blocks half empty may get a launch of their
/// own, with smaller blocks or a split K.
std::vector<f16_matmul_shape> choose_launches(const f16_matmul &work, const device_facts &device) {
  const std::uint32_t rows = narrow(work.rows), block_rows = block_costs[0].rows;
  const timed_shape whole = choose_shape(work, 0, rows, device);
  const std::int64_t column_blocks = whole.shape.column_blocks;
  const std::int64_t full_turns = (rows - 1) / block_rows * column_blocks / device.compute_units;
  const std::uint32_t border =
      narrow(full_turns * device.compute_units / column_blocks * block_rows);
  if (border == 0)
    return {whole.shape};
  const timed_shape head = choose_shape(work, 0, border, device),
                    tail = choose_shape(work, border, rows, device);
  if (head.cycles + tail.cycles < whole.cycles)
    return {head.shape, tail.shape};
  return {whole.shape};
}

template <std::uint32_t Rows>
void launch_blocks(stream &stream, const f16_matmul &work, const f16_matmul_shape &shape) {
  launch(stream.queue(), std::size_t{shape.row_blocks} * shape.column_blocks * shape.splits,
         f16_matmul_shape::local_bytes(Rows), f16_matmul_kernel<Rows>{work, shape});
}

void enqueue_rows(stream &stream, const f16_matmul &work, const f16_matmul_shape &shape,
                  void *scratch) {
  f16_matmul sums = work;
  if (shape.splits > 1) {
    sums.input_scales = sums.weight_scales = nullptr;
    sums.terms = {};
    sums.residual = {};
    sums.output = static_cast<float *>(scratch);
  }
  if (shape.rows == 256)
    launch_blocks<256>(stream, sums, shape);
  else if (shape.rows == 128)
    launch_blocks<128>(stream, sums, shape);
  else
    launch_blocks<32>(stream, sums, shape);
  if (shape.splits > 1)
    launch(stream.queue(),
           divide_up<std::int64_t>((work.rows - shape.first_row) * work.output_stride() / 4,
                                   join_splits_kernel::sub_groups * lanes),
           16, join_splits_kernel{work, sums.output, shape.first_row, shape.splits});
}

} // namespace

bool multiplies(const device_facts &device) {
  return device.local_memory_bytes >= static_cast<int>(f16_matmul_shape::local_bytes(32));
}

std::int64_t scratch_bytes(const f16_matmul &work, const device_facts &device) {
  const f16_matmul_shape last = choose_launches(work, device).back();
  return last.splits == 1 ? 0
                          : (work.rows - last.first_row) * work.output_stride() * last.splits * 4;
}

void enqueue(stream &stream, const f16_matmul &work, void *scratch) {
  for (const f16_matmul_shape &shape : choose_launches(work, stream.facts()))
    enqueue_rows(stream, work, shape, scratch);
}

} // namespace tandem::ggml::tuned
