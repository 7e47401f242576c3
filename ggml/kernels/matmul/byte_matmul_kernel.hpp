// A matmul of many tokens in int8, for cards whose tensor cores are far quicker at that than at
// f16.
#pragma once

#include "kernels/matmul/matmul_block.hpp"
#include "kernels/matmul/tile_cursor.hpp"
#include "tile/byte_matmul.hpp"

namespace tandem::ggml::tuned {

/// Each sub-group takes a block pair.
template <class Format, std::uint32_t SubGroups> struct byte_matmul_kernel {
  static constexpr std::uint32_t sub_groups = SubGroups;
  static constexpr std::uint32_t residents = 1;
  static constexpr const char *targets = SubGroups == 8 ? "cpu,sm_75" : geforce_targets;
  using block_type = matmul_block<byte_tokens::columns, SubGroups, /*TakesBytes=*/true>;

  Format format;
  block_type block;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    block.template run_packed<byte_sums>(format, item, local,
                                         [&](const auto &read_format, auto &mine, auto &sums) {
                                           multiply(read_format, item, local, mine, sums);
                                         });
  }

private:
  static_assert(takes_pooled_bytes<Format> == takes_pooled_bytes<companion_of<Format>>);

  template <class Read>
  void multiply(const Read &read_format, sycl::nd_item<1> item, std::uint8_t *local,
                const block_type::task &mine, byte_sums &sums) const {
    const std::uint32_t pair = sub_group_of(item);
    const typename block_type::input_tiles input(block, mine, local);
    tile_cursor<packed_tile<Read>> cursor(
        block.set, mine.expert, std::min(mine.first_block_pair + pair, mine.end_block_pair - 1),
        input.first);
    typename byte_matmul<Read>::reader reader(read_format, lane_of(item));
    reader.load(cursor.tiles());
    std::uint8_t *const exchanges = local + block_type::stages * block_type::stage_bytes;
    byte_matmul<Read> product(item.get_sub_group(), exchanges + pair * byte_layout::exchange_bytes);
    input.initialize();
    if constexpr (has_grid<Read>)
      ext::wait_for_copies<0>();
    sycl::group_barrier(item.get_group());

    ext::wait_for_predecessor();
    ext::release_successor();
    input.fetch(0);
    block.fetch_columns(item, local, mine);
#pragma nounroll
    for (std::uint32_t tile = 0; tile < input.count; ++tile) {
      if (tile + 1 < input.count)
        cursor.advance();
      input.wait(tile);
      sycl::group_barrier(item.get_group());
      input.fetch(tile + 1);
      product.multiply_add(reader, cursor.tiles(), input.at(tile, 0), sums);
    }
    product.finish(sums);
  }
};

} // namespace tandem::ggml::tuned
