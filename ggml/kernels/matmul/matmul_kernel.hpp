// A matmul of many tokens, at the speed of the tensor cores.
//
// Weights go from memory to registers and are unpacked there into the left operand. Activations
// arrive two tiles ahead.
#pragma once

#include "kernels/matmul/matmul_block.hpp"
#include "kernels/matmul/tile_cursor.hpp"

namespace tandem::ggml::tuned {

template <class Format, std::uint32_t M, std::uint32_t SubGroups> struct matmul_kernel {
  static constexpr std::uint32_t sub_groups = SubGroups;
  static constexpr std::uint32_t residents = M <= 64 && is_light<Format> ? 16 / SubGroups : 1;
  static constexpr const char *targets = matmul_targets(M, SubGroups, is_light<Format>);

  Format format;
  matmul_block<M, SubGroups> block;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    block.template run_packed<accumulator<M>>(format, item, local,
                                              [&](const auto &read_format, auto &mine, auto &sums) {
                                                multiply(read_format, item, local, mine, sums);
                                              });
  }

private:
  using task = matmul_block<M, SubGroups>::task;
  static constexpr bool is_spacious = M == 32 || residents * SubGroups == 8;

  template <class Read>
  void multiply(const Read &read_format, sycl::nd_item<1> item, std::uint8_t *local,
                const task &mine, accumulator<M> &sums) const {
    const std::uint32_t sub_group = sub_group_of(item);
    const typename matmul_block<M, SubGroups>::input_tiles input(block, mine, local);
    tile_cursor<packed_tile<Read>> cursor(
        block.set, mine.expert,
        std::min(mine.first_block_pair + sub_group, mine.end_block_pair - 1), input.first);
    tile_cursor<packed_tile<Read>> ahead = cursor;
    block_pair_reader<Read, memory::global, is_spacious> reader(read_format, lane_of(item));
    reader.load(cursor.tiles());
    const auto prefetch = [&](std::uint32_t tile) {
      if (tile < input.count) {
        ahead.advance();
        reader.prefetch(ahead.tiles());
      }
    };
    // More would only queue, in front of the loads that the running kernel is waiting for.
    prefetch(1);
    input.initialize();
    if constexpr (has_grid<Read>)
      ext::wait_for_copies<0>();
    sycl::group_barrier(item.get_group());

    ext::wait_for_predecessor();
    ext::release_successor();
    input.fetch(0);
    input.fetch(1);
    block.fetch_columns(item, local, mine);

#pragma nounroll
    for (std::uint32_t tile = 0; tile < input.count; ++tile) {
      // The last round loads its own tile again: a branch here would stall the matmuls.
      if (tile + 1 < input.count)
        cursor.advance();
#pragma unroll
      for (std::uint32_t step = 0; step < tile_steps; ++step) {
        a_fragment weights;
        reader.unpack(step, weights);
        reader.refill(step, cursor.tiles());
        if (step == 0)
          input.wait(tile);
        sums.start_matmul(weights, input.at(tile, step));
        wait_for_earlier_matmuls();
        if (step == 0) {
          // All are done with the previous tile's stage, and the tensor cores have work meanwhile.
          sycl::group_barrier(item.get_group());
          input.fetch(tile + 2);
        } else if (step == 1) {
          prefetch(tile + 2);
        }
      }
    }
    sums.finish();
  }
};

} // namespace tandem::ggml::tuned
