// Prefill attention for the usual heads, whose queries stay in registers.
#pragma once

#include "kernels/attention/prefill_softmax.hpp"

#include <sycl/ext/tandem/target.hpp>

namespace tandem::ggml::tuned {

/// Serves keys of any multiple of 8 up to `Stretch` elements, with a positive scale. A stage has a
/// block's keys and the values of the block before, whose matmul runs beside the exponentials.
template <std::uint32_t Stretch, bool AnyCache> struct prefill_kernel {
  static constexpr std::uint32_t sub_groups = prefill_shape::sub_groups;
  static constexpr std::uint32_t residents = 1;
  static constexpr int least_local_bytes = prefill_shape::local_bytes(Stretch);

  attention_operands work;
  prefill_shape shape;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const prefill_task<> mine(item, work, shape, slice);
    const attention_rows &rows = mine.rows;
    const std::uint32_t own_first = mine.own_first_row(), first_value = mine.first_value;
    const std::uint32_t lane = lane_of(item);
    prefill_mask<>::row_starts masks;
    prefill_mask<>::find_rows(rows, own_first, lane, masks);
    const auto stage_of = [&](std::uint32_t key) {
      return local + key / block_keys % 2 * stage_bytes;
    };
    const auto fetch = [&](std::uint32_t key, std::uint32_t key_before, std::uint8_t *stage) {
      fetch_rows<key_tiles>(item, rows.keys(), work.keys, key, 0, work.head_size, stage);
      fetch_rows<value_tiles>(item, rows.values(), work.values, key_before, first_value,
                              work.value_size, stage + key_bytes);
      ext::commit_copies();
    };
    const auto wait_for_stage = [&] {
      ext::wait_for_copies<0>();
      shared_tile::publish();
      sycl::group_barrier(item.get_group());
    };
    ext::wait_for_predecessor();
    ext::release_successor();

    const key_range seen = mine.seen_by_lane(work, shape, lane);
    fetch(0, 0, local);
    a_fragment queries[key_tiles];
#pragma unroll
    for (std::uint32_t i = 0; i < key_tiles; ++i)
      queries[i] = query_tile(work, rows, own_first, i, lane);
    const auto [first, end] = mine.keys(shape, seen);
    if (first != 0 && first < end) {
      ext::wait_for_copies<0>();
      fetch(first, first, stage_of(first));
    }

    prefill_softmax<slice> state;
    a_fragment weights{};
    prefill_mask<> mask(work, masks, first < end ? first : 0);
    const float mask_factor = 1 / work.scale;
#pragma nounroll
    for (std::uint32_t key = first; key < end; key += block_keys) {
      // The last round fetches its own keys again: a branch here would stall the matmuls.
      const std::uint32_t next = key + block_keys < end ? key + block_keys : key;
      const auto fetch_if = [&](moment now) {
        if (now == moment_to_fetch())
          fetch(next, key, stage_of(key + block_keys));
      };
      wait_for_stage();
      fetch_if(moment::before_matmuls);
      prefill_scores scores;
      start_matmuls(
          [&] {
#pragma unroll
            for (std::uint32_t i = 0; i < key_tiles; ++i)
              scores.start_matmul(queries[i], stage_of(key) + i * prefill_shape::tile_bytes);
          },
          [&] { state.sums.start_transposed_matmul(weights, stage_of(key) + key_bytes); });
      fetch_if(moment::beside_matmuls);
      if (work.mask.data != nullptr)
        ext::prefetch_line((lane % 2 == 0 ? masks[0] : masks[1]) +
                           std::min(key + mask_lookahead, end - 1) / block_keys * block_keys);
      scores.finish_earlier();
      mask.add_to(item, scores, {mask_factor, mask_factor});
      mask = {work, masks, next};
      fetch_if(moment::beside_exponentials);
      state.weigh(item, scores, work.scale);
      scores.finish_earlier(); // or the compiler would put off the exponentials
      state.prepare(item, scores, weights);
    }
    wait_for_stage();
    if (first < end) {
      state.sums.start_transposed_matmul(weights, stage_of(end) + key_bytes);
      state.sums.finish();
    }
    state.finish(item, work, shape, mine, local);
  }

private:
  static constexpr std::uint32_t block_keys = prefill_shape::keys;
  static constexpr std::uint32_t mask_lookahead = 4 * block_keys;
  static constexpr std::uint32_t slice = prefill_shape::slice(Stretch);
  static constexpr std::uint32_t key_tiles = Stretch / shared_tile::k;
  static constexpr std::uint32_t value_tiles = slice / shared_tile::k;
  static constexpr std::uint32_t key_bytes = key_tiles * prefill_shape::tile_bytes;
  static constexpr std::uint32_t stage_bytes = prefill_shape::stage_bytes(Stretch);

  enum class moment : std::uint8_t { before_matmuls, beside_matmuls, beside_exponentials };

  /// Turing copies through registers, which its matmuls cannot spare.
  static moment moment_to_fetch() {
    if (matmuls_run_beside())
      return moment::beside_matmuls;
    return AnyCache || ext::ptx_architecture() < 80 ? moment::beside_exponentials
                                                    : moment::before_matmuls;
  }

  /// Past the end of a row, its last eight elements stand in.
  template <std::uint32_t Tiles>
  static void fetch_rows(sycl::nd_item<1> item, const std::uint8_t *head, const cache_rows &cache,
                         std::uint32_t first_key, std::uint32_t first, std::uint32_t size,
                         std::uint8_t *tiles) {
    constexpr std::uint32_t columns_at_once = sub_groups * lanes / 8;
    constexpr std::uint32_t count = Tiles * block_keys / columns_at_once;
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const auto place_of = [&](std::uint32_t i) {
      return tiles + shared_tile::offset(id % 8 * 8, id / 8) +
             i % Tiles * prefill_shape::tile_bytes +
             shared_tile::bytes(i / Tiles * columns_at_once);
    };
    const std::uint8_t *const block = head + first_key * cache.position_stride;
    with_reader<AnyCache>(cache.type, [&](auto read) {
      f16x8 unpacked[count];
#pragma unroll
      for (std::uint32_t i = 0; i < count; ++i) {
        const std::uint32_t at =
            std::min(first + i % Tiles * shared_tile::k + id % 8 * 8, size - 8);
        const std::uint32_t key = prefill_scores::item_of(id / 8 + i / Tiles * columns_at_once);
        const std::uint32_t row = key * static_cast<std::uint32_t>(cache.position_stride);
        if constexpr (AnyCache)
          unpacked[i] = read(block + row, at);
        else
          ext::start_copy(place_of(i), block + (row + 2 * at));
      }
      if constexpr (AnyCache) {
#pragma unroll
        for (std::uint32_t i = 0; i < count; ++i)
          *reinterpret_cast<f16x8 *>(place_of(i)) = unpacked[i];
      }
    });
  }
};

} // namespace tandem::ggml::tuned
