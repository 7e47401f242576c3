// Prefill attention for all else: heads of any size, soft caps, ALiBi, listed rows and any number
// of keys. The cache holds f16. A group takes one slice of the values, and its queries wait in
// local memory if there is room. A block's keys arrive in one or more stages, and then its values
// in one.
#pragma once

#include "kernels/attention/any_prefill.hpp"

namespace tandem::ggml::tuned {

/// Writes the queries as f16, in the order in which the lanes of the kernel below read them.
struct query_fragments_kernel {
  static constexpr std::uint32_t sub_groups = prefill_shape::sub_groups;
  static constexpr std::uint32_t residents = 4;

  attention_operands work;
  prefill_shape shape; ///< with one slice and one split
  a_fragment::stored *fragments;

  /// Of a sub-group's first tile. The others follow.
  static std::uint64_t place_of(sycl::nd_item<1> item, std::uint32_t block, std::uint32_t tiles) {
    return (std::uint64_t{block} * sub_groups + sub_group_of(item)) * tiles;
  }

  void run(sycl::nd_item<1> item, std::uint8_t *) const {
    const prefill_task<> mine(item, work, shape, 0);
    const std::uint32_t tiles = key_tiles(work.head_size);
    const std::uint32_t lane = lane_of(item);
    a_fragment::stored *const own = fragments + place_of(item, mine.block, tiles);
    ext::wait_for_predecessor();
    ext::release_successor();
#pragma unroll 2
    for (std::uint32_t tile = 0; tile < tiles; ++tile)
      query_tile(work, mine.rows, mine.own_first_row(), tile, lane).store(own[tile], lane);
  }
};

/// Unless it `HoldsQueries`, it reads their `fragments` again for each block of keys.
template <std::uint32_t StageTiles, bool HoldsQueries> struct wide_prefill_kernel {
  static constexpr std::uint32_t sub_groups = prefill_shape::sub_groups;
  static constexpr std::uint32_t residents = 1;
  static constexpr std::uint32_t slice = StageTiles * shared_tile::k;

  attention_operands work;
  prefill_shape shape;
  const a_fragment::stored *fragments;

  static constexpr std::uint32_t local_bytes(std::uint32_t head_size) {
    return 2 * stage_bytes + (HoldsQueries ? key_tiles(head_size) * query_tile_bytes : 0);
  }

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const prefill_task<> mine(item, work, shape, slice);
    const attention_rows &rows = mine.rows;
    const std::uint32_t lane = lane_of(item), in_group = mine.in_group;
    const std::uint32_t first_value = mine.first_value;
    const any_scoring<prefill_scores> scoring(work, rows, mine.own_first_row(), lane);
    const std::uint32_t tiles = key_tiles(work.head_size);
    std::uint8_t *const queries = local + 2 * stage_bytes;
    const std::uint64_t own_fragments =
        query_fragments_kernel::place_of(item, mine.block / shape.slices, tiles);
    ext::wait_for_predecessor();
    ext::release_successor();

    const auto [first, end] = mine.keys(shape, mine.seen_by_lane(work, shape, lane));
    fetch(item, rows, {first, 0, false}, local);
    if constexpr (HoldsQueries)
      stage_queries(item, work, mine, queries);

    prefill_softmax<slice> state;
    std::uint32_t stage = 0;
    // Returns the stage that has arrived, and sends for the next.
    const auto advance = [&](const stretch &next) {
      ext::wait_for_copies<0>();
      shared_tile::publish();
      sycl::group_barrier(item.get_group());
      stage ^= 1;
      fetch(item, rows, next, local + stage * stage_bytes);
      return local + (stage ^ 1) * stage_bytes;
    };
#pragma nounroll
    for (std::uint32_t key = first; key < end; key += prefill_shape::keys) {
      const auto mask = scoring.mask_of(key);
      prefill_scores scores;
#pragma nounroll
      for (std::uint32_t tile = 0; tile < tiles; tile += StageTiles) {
        const bool is_last = tile + StageTiles >= tiles;
        const std::uint8_t *const keys =
            advance({key, is_last ? first_value : (tile + StageTiles) * shared_tile::k, is_last});
        // A tile's queries load while the tile before is multiplied.
        const auto multiply = [&](std::uint32_t i, a_fragment &own) {
          if constexpr (HoldsQueries)
            own.load(queries + (tile + i) * query_tile_bytes, in_group, lane);
          else
            own.load(fragments[own_fragments + tile + i], lane);
          scores.start_matmul(own, keys + i * prefill_shape::tile_bytes);
          wait_for_earlier_matmuls();
        };
        const std::uint32_t count = std::min(StageTiles, tiles - tile);
        a_fragment even, odd;
#pragma nounroll
        for (std::uint32_t i = 0; i < count; i += 2) {
          multiply(i, even);
          if (i + 1 == count)
            break;
          multiply(i + 1, odd);
        }
        scores.finish();
      }
      a_fragment weights;
      scoring.apply(item, key, mask, scores);
      state.weigh(item, scores, 1);
      state.prepare(item, scores, weights);
      const std::uint8_t *const values =
          advance({key + prefill_shape::keys < end ? key + prefill_shape::keys : key, 0, false});
      state.sums.start_transposed_matmul(weights, values);
      state.sums.finish();
    }
    ext::wait_for_copies<0>();
    state.finish(item, work, shape, mine, local);
  }

private:
  static constexpr std::uint32_t stage_bytes = StageTiles * prefill_shape::tile_bytes;
  static constexpr std::uint32_t query_tile_bytes = shared_tile::bytes(prefill_shape::rows);

  /// What a stage holds of a block.
  struct stretch {
    std::uint32_t key;
    std::uint32_t first;
    bool of_values;
  };

  void fetch(sycl::nd_item<1> item, const attention_rows &rows, const stretch &wanted,
             std::uint8_t *stage) const {
    const std::uint32_t size = wanted.of_values ? work.value_size : work.head_size;
    fetch_block<StageTiles, prefill_scores>(
        item, rows, wanted.key,
        {wanted.of_values ? rows.values() : rows.keys(),
         (wanted.of_values ? work.values : work.keys).position_stride, size},
        wanted.first, wanted.of_values ? wanted.first + slice : size, stage);
  }
};

} // namespace tandem::ggml::tuned
