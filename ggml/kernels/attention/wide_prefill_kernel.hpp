// Prefill attention for all else: heads of any size, soft caps, ALiBi, listed rows and any number
// of keys. The cache holds f16. A group takes one slice of the values, and its queries wait in
// local memory if there is room. A block's keys arrive in one or more stages, and then its values
// in one.
#pragma once

#include "kernels/attention/prefill_softmax.hpp"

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
    const prefill_task mine(item, work, shape, 0);
    const std::uint32_t tiles = divide_up<std::uint32_t>(work.head_size, shared_tile::k);
    const std::uint32_t lane = lane_of(item);
    const std::uint32_t first_row = mine.first_row + sub_group_of(item) * fragment_rows;
    a_fragment::stored *const own = fragments + place_of(item, mine.block, tiles);
    ext::wait_for_predecessor();
    ext::release_successor();
#pragma unroll 2
    for (std::uint32_t tile = 0; tile < tiles; ++tile)
      query_tile(work, mine.rows, first_row, tile, lane).store(own[tile], lane);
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

  static constexpr std::uint32_t key_tiles(std::uint32_t head_size) {
    return divide_up(head_size, shared_tile::k);
  }
  static constexpr std::uint32_t local_bytes(std::uint32_t head_size) {
    return 2 * stage_bytes + (HoldsQueries ? key_tiles(head_size) * query_tile_bytes : 0);
  }

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const prefill_task mine(item, work, shape, slice);
    const attention_rows &rows = mine.rows;
    const std::uint32_t first_row = mine.first_row, first_value = mine.first_value;
    const std::uint32_t lane = lane_of(item), in_group = sub_group_of(item) * fragment_rows;
    prefill_mask::row_starts masks;
    prefill_mask::find_rows(rows, first_row + in_group, lane, masks);
    const float slopes[2] = {rows.slope(first_row + in_group + prefill_scores::row(lane, 0)),
                             rows.slope(first_row + in_group + prefill_scores::row(lane, 1))};
    const std::uint32_t tiles = key_tiles(work.head_size);
    std::uint8_t *const queries = local + 2 * stage_bytes;
    const std::uint64_t own_fragments =
        query_fragments_kernel::place_of(item, mine.block / shape.slices, tiles);
    ext::wait_for_predecessor();
    ext::release_successor();

    const auto [first, end] = mine.keys(shape, mine.seen_by_lane(work, shape, lane));
    fetch(item, rows, {first, 0, false}, local);
    if constexpr (HoldsQueries)
      stage_queries(rows, first_row, in_group, lane, queries);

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
      const prefill_mask mask(work, masks, key);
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
      weigh(item, rows, key, mask, slopes, scores, state, weights);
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
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint8_t *const head = wanted.of_values ? rows.values() : rows.keys();
    const std::int64_t stride = (wanted.of_values ? work.values : work.keys).position_stride;
    const std::uint32_t size = wanted.of_values ? work.value_size : work.head_size;
#pragma unroll
    for (std::uint32_t half = 0; half < 2; ++half) {
      const std::uint32_t column = 32 * half + id / 8;
      const std::uint8_t *const row =
          head + std::max(rows.cache_row(wanted.key + prefill_scores::item_of(column)), 0) * stride;
#pragma unroll
      for (std::uint32_t tile = 0; tile < StageTiles; ++tile)
        if (wanted.of_values || wanted.first + tile * shared_tile::k < size)
          ext::start_copy(
              stage + tile * prefill_shape::tile_bytes + shared_tile::offset(id % 8 * 8, column),
              row + 2 * std::min(wanted.first + tile * shared_tile::k + id % 8 * 8, size - 8));
    }
    ext::commit_copies();
  }

  /// A sub-group converts its own rows, and fills them up with zeros.
  void stage_queries(const attention_rows &rows, std::uint32_t first_row, std::uint32_t in_group,
                     std::uint32_t lane, std::uint8_t *queries) const {
    const std::uint32_t row = in_group + lane / 2;
    const float *const source = rows.query(first_row + row);
#pragma unroll 4
    for (std::uint32_t at = lane % 2 * 8; at < key_tiles(work.head_size) * shared_tile::k;
         at += 16) {
      f16x8 halves{};
#pragma unroll
      for (std::uint32_t i = 0; i < 4 && at < static_cast<std::uint32_t>(work.head_size); i += 2) {
        const float4 four = *reinterpret_cast<const float4 *>(source + at + 2 * i);
        halves.at[i] = ext::pack_halves(four.at[0], four.at[1]).bits;
        halves.at[i + 1] = ext::pack_halves(four.at[2], four.at[3]).bits;
      }
      *reinterpret_cast<f16x8 *>(queries + at / shared_tile::k * query_tile_bytes +
                                 shared_tile::offset(at % shared_tile::k, row)) = halves;
    }
  }

  void weigh(sycl::nd_item<1> item, const attention_rows &rows, std::uint32_t key,
             const prefill_mask &mask, const float (&slopes)[2], prefill_scores &scores,
             prefill_softmax<slice> &state, a_fragment &weights) const {
    std::uint32_t absent = 0;
    if (work.op.cache_rows.data != nullptr || key + prefill_shape::keys > work.key_count) {
#pragma unroll 4
      for (std::uint32_t i = 0; i < prefill_scores::own_columns; ++i)
        absent |=
            std::uint32_t{rows.cache_row(key + prefill_scores::first_item(lane_of(item)) + i) < 0}
            << i;
    }
    float scale = work.scale;
    if (work.op.soft_cap != 0) {
      scale = 1;
      scores.transform([&](float product) { return rows.capped(product); });
    }
    state.weigh(item, scores, [&](float product, std::uint32_t row, std::uint32_t own) {
      return (absent >> own & 1) != 0 ? minus_infinity
                                      : product * scale + slopes[row] * mask.bias(row, own);
    });
    state.prepare(scores, weights);
  }
};

} // namespace tandem::ggml::tuned
