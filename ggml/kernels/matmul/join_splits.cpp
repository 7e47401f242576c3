#include "kernels/matmul/epilogue_loader.hpp"
#include "kernels/matmul/launches.hpp"
#include "tile/group_tools.hpp"

namespace tandem::ggml::tuned {
namespace {

/// A work-item takes half a block pair for one column.
struct join_kernel {
  static constexpr std::uint32_t sub_groups = 4;
  static constexpr std::uint32_t residents = 4;
  /// The loads of so many splits are under way together.
  static constexpr std::uint32_t batch = 8;

  matmul_set set;
  matmul_scratch scratch;
  divisor halves; ///< of all block pairs
  divisor block_columns;
  std::uint32_t columns;
  std::uint32_t splits;
  bool are_scaled;

  void run(sycl::nd_item<1> item, std::uint8_t *) const {
    ext::release_successor();
    // The matmul has waited before it let this start, so all but its sums can be read.
    const auto id = static_cast<std::uint32_t>(item.get_global_id(0));
    const std::uint32_t column = id / halves, half = id % halves;
    std::uint32_t token = column, expert = 0;
    bool has_token = column < columns;
    if (has_token && set.routes.exists()) {
      const route_block routes = scratch.route_blocks[column / block_columns];
      has_token = column % block_columns < routes.routes;
      token = has_token ? scratch.column_routes[column] : 0;
      expert = routes.expert;
    }
    if (!has_token) {
      ext::wait_for_predecessor();
      return;
    }
    const float scale = scratch.column_scales[column];
    const bool has_expert = scale != missing_expert_scale;
    const epilogue_operands<4> operands =
        epilogue_loader(set.part_of(half / 2), set.rope, half / 2, half % 2)
            .operands_of(token, has_expert ? expert : no_expert);
    ext::wait_for_predecessor();
    operands.finish(has_expert ? add_splits(column, half) : row_sums{}, are_scaled ? 1 : scale);
  }

private:
  /// In a fixed order.
  [[nodiscard]] row_sums add_splits(std::uint32_t column, std::uint32_t half) const {
    row_sums sums{};
#pragma nounroll
    for (std::uint32_t first = 0; first < splits; first += batch) {
      row_sums terms[batch] = {};
#pragma unroll
      for (std::uint32_t i = 0; i < batch; ++i)
        if (first + i < splits)
          terms[i] = row_sums::at(scratch.partials_of(set, column * splits + first + i, half));
#pragma unroll
      for (const row_sums &term : terms)
        sums.add(term);
    }
    return sums;
  }
};

} // namespace

void join_splits(sycl::queue &queue, const matmul_set &set, const matmul_shape &shape,
                 const matmul_scratch &scratch, bool are_scaled) {
  const std::uint32_t halves = 2 * set.block_pairs, columns = shape.used_columns(set);
  launch(queue, divide_up(halves * columns, join_kernel::sub_groups * lanes), 16,
         join_kernel{set, scratch, divisor(halves), divisor(shape.columns), columns, shape.splits,
                     are_scaled});
}

} // namespace tandem::ggml::tuned
