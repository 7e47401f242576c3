// A matmul on the tensor cores whose weights are in ggml's layout, such as those that a host sends
// for each batch. One kernel serves all formats.
#include "kernels/matmul/matmul.hpp"
#include "kernels/matmul/matmul_block.hpp"
#include "tile/plain_reader.hpp"

#include <limits>

namespace tandem::ggml::tuned {
namespace {

template <std::uint32_t M> struct plain_matmul_kernel {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t residents = M <= 64 ? 2 : 1;
  static constexpr const char *targets = matmul_targets(M, sub_groups, /*light=*/false);

  tensor_view format;
  matmul_block<M, sub_groups> block;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    ext::wait_for_predecessor();
    ext::release_successor();
    task mine = block.task_of(static_cast<std::uint32_t>(item.get_group(0)));
    if (!block.find_routes(mine))
      return;
    const std::uint32_t sub_group = sub_group_of(item);
    const typename matmul_block<M, sub_groups>::input_tiles input(block, mine, local);
    input.initialize();
    sycl::group_barrier(item.get_group());
    input.fetch(0);
    input.fetch(1);
    block.fetch_columns(item, local, mine);

    plain_reader reader = reader_of(
        item, std::min(mine.first_block_pair + sub_group, mine.end_block_pair - 1), mine.expert);
    accumulator<M> sums;
#pragma nounroll
    for (std::uint32_t index = 0; index < input.count * tile_steps; ++index) {
      const std::uint32_t tile = index / tile_steps, step = index % tile_steps;
      a_fragment weights;
      reader.unpack(input.first + tile, step, weights, sums);
      if (step == 0) {
        sycl::group_barrier(item.get_group()); // all are done with the previous tile's stage
        input.fetch(tile + 2);
        input.wait(tile);
      }
      sums.start_matmul(weights, input.at(tile, step));
      sums.finish();
    }
    restore_scales(lane_of(item), mine, reader, sums);
    block.store(item, local, mine, sums);
    block.template finish</*AreScaled=*/true>(item, local, mine);
  }

private:
  using task = matmul_block<M, sub_groups>::task;

  [[nodiscard]] plain_reader reader_of(sycl::nd_item<1> item, std::uint32_t block_pair,
                                       std::uint32_t expert) const {
    const matmul_part &part = block.set.part_of(block_pair);
    return {format,
            part.weights + expert * part.expert_bytes +
                format.stride[1] * row_block_size * part.upper_row_block(block_pair),
            part.lower_offset, item.get_sub_group()};
  }

  /// The smaller factor comes first, so that a sum overflows only if its result does.
  void restore_scales(std::uint32_t lane, const task &mine, const plain_reader &reader,
                      accumulator<M> &sums) const {
    const float *const scales = block.scratch.column_scales + mine.token_block * M;
#pragma unroll
    for (std::uint32_t column = 0; column < sums.own_columns; ++column) {
      const float of_column = scales[sums.column(lane, column)];
#pragma unroll
      for (std::uint32_t row = 0; row < sums.own_rows; ++row) {
        const float of_row = reader.scale_of(row);
        float &sum = sums.at(row, column);
        sum = of_row < of_column ? sum * of_row * of_column : sum * of_column * of_row;
      }
    }
  }
};

} // namespace

int most_local_bytes(const sycl::device &device) {
  if (sycl::is_compatible<grouped<plain_matmul_kernel<128>>>(device))
    return std::numeric_limits<int>::max();
  return sycl::is_compatible<grouped<plain_matmul_kernel<64>>>(device) ? ampere_local_bytes
                                                                       : turing_local_bytes;
}

void multiply_plain(sycl::queue &queue, const tensor_view &format, const matmul_set &set,
                    const matmul_shape &shape, const matmul_scratch &scratch) {
  const auto run = [&]<std::uint32_t M>() {
    launch(queue, shape.groups(), matmul_shape::local_bytes(M),
           plain_matmul_kernel<M>{format, {set, shape, scratch}});
  };
  if (shape.columns == 32)
    run.operator()<32>();
  else if (shape.columns == 64)
    run.operator()<64>();
  else
    run.operator()<128>();
}

} // namespace tandem::ggml::tuned
