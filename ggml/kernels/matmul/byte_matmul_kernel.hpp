// A matmul of many tokens in int8, for cards whose tensor cores are far quicker at that than at
// f16.
#pragma once

#include "kernels/matmul/matmul_block.hpp"
#include "kernels/matmul/tile_cursor.hpp"
#include "tile/byte_matmul.hpp"

#include <utility>

namespace tandem::ggml::tuned {

/// A group takes so many block pairs.
template <class Format, std::uint32_t Pairs> struct byte_matmul_kernel {
  static constexpr std::uint32_t sub_groups = Pairs == 8 ? 8 : 16 / PAIRS;
  static constexpr std::uint32_t residents = 1;
  static constexpr const char *targets = Pairs == 8 ? "cpu,sm_75" : geforce_targets;
  using block_type = matmul_block<byte_tokens::columns, sub_groups, Pairs, /*TakesBytes=*/true>;

  Format format;
  block_type block;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    block.template run_packed<byte_sums<own_pairs>>(
        format, item, local, [&](const auto &read_format, auto &mine, auto &sums) {
          multiply(read_format, item, local, mine, sums, std::make_index_sequence<own_pairs>());
        });
  }

private:
  static constexpr std::uint32_t own_pairs = Pairs / sub_groups;

  template <class Read, std::size_t... Own>
  void multiply(const Read &read_format, sycl::nd_item<1> item, std::uint8_t *local,
                const block_type::task &mine, byte_sums<own_pairs> &sums,
                std::index_sequence<Own...>) const {
    using product_type = byte_matmul<Read, own_pairs>;
    const std::uint32_t first_pair = sub_group_of(item) * own_pairs;
    const typename block_type::input_tiles input(block, mine, local);
    std::array<tile_cursor<packed_tile<Read>>, own_pairs> cursors{
        {{block.set, mine.expert,
          std::min<std::uint32_t>(mine.first_block_pair + first_pair + Own,
                                  mine.end_block_pair - 1),
          input.first}...}};
    const typename product_type::reader unloaded(read_format, lane_of(item));
    std::array readers{(static_cast<void>(Own), unloaded)...};
    (readers[Own].load(cursors[Own].tiles()), ...);
    const product_type product(item.get_sub_group(),
                               local + block_type::stages * block_type::stage_bytes +
                                   first_pair * byte_layout::exchange_bytes);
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
        (cursors[Own].advance(), ...);
      input.wait(tile);
      sycl::group_barrier(item.get_group());
      input.fetch(tile + 1);
      product.multiply_add(readers, {cursors[Own].tiles()...}, input.at(tile, 0), sums);
    }
  }
};

} // namespace tandem::ggml::tuned
