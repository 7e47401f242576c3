// Prefill attention for values of more than 256 elements, whose sums do not fit a sub-group's
// registers. Each half of a group scores half of a block's keys, and sums half of all its values,
// so that no score is computed twice.
#pragma once

#include "kernels/attention/any_prefill.hpp"

namespace tandem::ggml::tuned {

/// Local memory has two stages. With a latent cache blocks take them in turns. Otherwise one is for
/// the keys, and one for the values.
struct halved_prefill_kernel {
  static constexpr std::uint32_t sub_groups = prefill_shape::sub_groups;
  static constexpr std::uint32_t residents = 1;
  static constexpr const char *targets = roomy_targets;
  static constexpr std::uint32_t rows = prefill_shape::rows / 2;
  static constexpr std::uint32_t slice = 256;
  static constexpr std::uint32_t longest_head = 576;

private:
  using half_scores = accumulator<prefill_shape::keys / 2>;
  using row_values = float[half_scores::own_rows];

  static constexpr std::uint32_t most_tiles = key_tiles(longest_head);
  static constexpr std::uint32_t stage_bytes = most_tiles * prefill_shape::tile_bytes;
  static constexpr std::uint32_t queries_at = 2 * stage_bytes;
  static constexpr std::uint32_t weights_at = queries_at + most_tiles * shared_tile::bytes(rows);
  static constexpr std::uint32_t exchange_at = weights_at + shared_tile::bytes(rows);

public:
  static constexpr std::uint32_t local_bytes =
      exchange_at + sub_groups * lanes * sizeof(row_values);

  attention_operands work;
  prefill_shape shape;
  bool is_latent;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const prefill_task<rows> mine(item, work, shape, slice);
    const std::uint32_t lane = lane_of(item), sub_group = sub_group_of(item);
    const std::uint32_t first_key = mine.first_value / slice * half_scores::columns;
    const any_scoring<half_scores> scoring(work, mine.rows, mine.own_first_row(), lane);
    const auto fetch = [&](std::uint32_t key, bool of_values, std::uint8_t *stage) {
      const std::uint32_t size = of_values ? work.value_size : work.head_size;
      fetch_block<most_tiles, half_scores>(item, mine.rows, key,
                                           {of_values ? mine.rows.values() : mine.rows.keys(),
                                            (of_values ? work.values : work.keys).position_stride,
                                            size},
                                           0, std::max(size, 2 * slice), stage);
    };
    ext::wait_for_predecessor();
    ext::release_successor();

    const auto [first, end] = mine.keys(shape, mine.seen_by_lane(work, shape, lane));
    fetch(first, false, local);
    stage_queries(item, work, mine, local + queries_at);

    prefill_softmax<slice> state;
    std::uint32_t keys_at = 0;
    auto mask = scoring.mask_of(first < end ? first + first_key : 0);
#pragma nounroll
    for (std::uint32_t key = first; key < end; key += prefill_shape::keys) {
      // The last round fetches its own keys again: a branch would stall the matmuls.
      const std::uint32_t next = key + prefill_shape::keys < end ? key + prefill_shape::keys : key;
      const std::uint32_t other_at = stage_bytes - keys_at;
      ext::wait_for_copies<0>();
      shared_tile::publish();
      sycl::group_barrier(item.get_group());

      half_scores scores;
#pragma nounroll
      for (std::uint32_t tile = 0; tile < key_tiles(work.head_size); ++tile)
        scores.start_matmul(
            shared_rows(local + queries_at + tile * shared_tile::bytes(rows), sub_group),
            local + keys_at + tile * prefill_shape::tile_bytes + shared_tile::bytes(first_key));
      fetch(is_latent ? next : key, !is_latent, local + other_at);
      scores.finish();

      scoring.apply(item, key + first_key, mask, scores);
      state.weigh(item, scores, 1,
                  [&](row_values &highest) { across_halves(item, local, highest, larger); });
      if (!is_latent) {
        fetch(next, false, local + keys_at);
        ext::wait_for_copies<1>();
      }
      scores.store_f16(local + weights_at, mine.in_group, first_key, lane);
      shared_tile::publish();
      state.fade_sums(item);
      sycl::group_barrier(item.get_group());

      state.sums.start_transposed_matmul(shared_rows(local + weights_at, sub_group),
                                         local + (is_latent ? keys_at : other_at) +
                                             key_tiles(mine.first_value) *
                                                 prefill_shape::tile_bytes);
      mask = scoring.mask_of(next + first_key);
      state.sums.finish();
      keys_at = is_latent ? other_at : keys_at;
    }
    ext::wait_for_copies<0>();
    across_halves(item, local, state.weight, sycl::plus<float>());
    state.finish(item, work, shape, mine, local);
  }

private:
  /// With the work-item that has the same rows. A barrier lies between two calls.
  template <class Operation>
  static void across_halves(sycl::nd_item<1> item, std::uint8_t *local, row_values &values,
                            Operation operation) {
    auto *const all = reinterpret_cast<vec<float, 2> *>(local + exchange_at);
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    all[id] = {{values[0], values[1]}};
    sycl::group_barrier(item.get_group());
    const vec<float, 2> theirs = all[id ^ (sub_groups * lanes / 2)];
    values[0] = operation(values[0], theirs.at[0]);
    values[1] = operation(values[1], theirs.at[1]);
  }
};

} // namespace tandem::ggml::tuned
