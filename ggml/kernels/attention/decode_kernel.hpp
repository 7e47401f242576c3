// Decode attention. A group takes one slice of the values, and its queries wait in local memory.
#pragma once

#include "kernels/attention/decode_cache.hpp"
#include "kernels/attention/decode_merge.hpp"
#include "kernels/attention/decode_prologue.hpp"
#include "kernels/attention/decode_queries.hpp"

namespace tandem::ggml::tuned {

/// `Stretch` elements of a key are under way at a time.
template <std::uint32_t Stretch, bool AnyCache, template <std::uint32_t> class Queries>
struct decode_kernel {
  using queries = Queries<Stretch>;
  static constexpr std::uint32_t sub_groups = decode_shape::sub_groups;
  static constexpr std::uint32_t residents = Stretch > 128 && AnyCache ? 1 : 2;

  attention_operands work;
  decode_shape shape;
  queries::program program;
  float *partials; ///< [block][split][row]
  std::uint32_t *arrivals;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    ext::release_successor();
    // Groups that read the same keys are neighbours.
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t sharer = group % shape.sharers;
    const std::uint32_t split = group / shape.sharers % shape.splits;
    const std::uint32_t head = group / shape.sharers / shape.splits;
    const std::uint32_t block = head * shape.sharers.value() + sharer;
    const std::uint32_t sub_group = sub_group_of(item), lane = lane_of(item);
    const std::uint32_t first_row = sharer / shape.slices * decode_shape::rows;
    const std::uint32_t first_value = sharer % shape.slices * slice;
    const std::uint32_t end =
        std::min((split + 1) * shape.split_keys, static_cast<std::uint32_t>(work.key_count));
    const attention_rows rows(work, head);
    task mine{
        rows,
        {work, program, rows, first_row, item, local + decode_shape::queries_at(Stretch, AnyCache)},
        {work, rows, first_row, end, lane},
        {work, rows, item.get_sub_group(), first_value, local + sub_group * own_bytes},
        {rows.slope(first_row + decode_scores::column(lane, 0)),
         rows.slope(first_row + decode_scores::column(lane, 1))},
        split * shape.split_keys + sub_group * decode_shape::keys,
        end,
        first_value};
    const merger merge(work, rows, item, first_row, first_value);
    mine.cache.prefetch(mine.first_key);

    auto found = merger::none;
    after_rehearsal(shape.rehearses, [&](bool is_real) {
      // The sub-groups rehearse different parts, which then arrive side by side.
      const bool merges = sub_group + 1 == sub_groups;
      if (is_real || !merges)
        attend(item, mine, is_real)
            .store(item, lane, reinterpret_cast<float *>(local + sub_group * own_bytes));
      if (is_real)
        sycl::group_barrier(item.get_group());
      if (is_real || merges)
        found =
            merge.run(reinterpret_cast<float *>(local),
                      partials + std::uint64_t{block} * shape.splits.value() * merger::block_floats,
                      arrivals[block], split, shape.splits.value(), is_real);
    });
    merge.repair(found);
  }

private:
  static constexpr std::uint32_t slice = decode_shape::slice(Stretch);
  static constexpr std::uint32_t own_bytes = decode_shape::own_bytes(Stretch, AnyCache);
  static constexpr std::uint32_t key_step = sub_groups * decode_shape::keys;
  using merger = decode_merge<slice, own_bytes / sizeof(float)>;
  static_assert(merger::block_floats * sizeof(float) <= own_bytes);

  static constexpr bool has_prologue = std::is_same_v<typename queries::program, head_prologue>;

  /// A sub-group's.
  struct task {
    const attention_rows &rows;
    decode_kernel::queries queries;
    decode_masks masks;
    decode_cache<Stretch, AnyCache> cache;
    float slopes[decode_scores::own_columns];
    std::uint32_t first_key;
    std::uint32_t end_key;
    std::uint32_t first_value;
    /// A guess, by which the first keys are read without waiting for their mask.
    bool sees_first_keys = true;
  };

  /// The wait lies within the loop, so that all that the loop needs is worked out before it.
  decode_softmax<slice> attend(sycl::nd_item<1> item, task &mine, bool is_real) const {
    decode_softmax<slice> state;
    decode_mask mask{};
    std::uint32_t key = mine.first_key;
    bool has_keys = mine.sees_first_keys && key < mine.end_key;
    mine.cache.clear_tail();
    if (is_real && work.op.cache_rows.data != nullptr)
      ext::wait_for_predecessor();
#pragma nounroll
    for (bool is_first = true;; is_first = false, has_keys = true) {
      mine.cache.locate(key);
      if (is_first && is_real)
        ext::wait_for_predecessor();
      if (has_keys && is_real)
        mine.cache.start();
      decode_mask next;
      const auto look_ahead = [&](bool is_sure) {
        next = mine.masks.at(key + key_step);
        if (key + key_step < mine.end_key && (is_sure || !next.is_hidden()))
          mine.cache.prefetch(key + key_step);
      };
      // In one branch, the queries can have the registers of the sums.
      if (is_first) {
        mine.queries.load(is_real);
        mask = mine.masks.at(key);
        // A short cache is often half empty, so its mask is awaited.
        look_ahead(shape.splits.value() > 1);
        if (is_real || sub_group_of(item) % 2 != 0)
          mine.queries.store(is_real);
        if (is_real)
          sycl::group_barrier(item.get_group());
        state = {};
      } else {
        look_ahead(true);
      }
      if (has_keys && (is_real || sub_group_of(item) % 2 == 0))
        take_keys(item, mine, key, mask, state);
      if (!is_real)
        mine.sees_first_keys = !mask.is_hidden();
      if (!has_keys && !mask.is_hidden())
        continue;
#pragma nounroll
      while ((key += key_step) < mine.end_key && next.is_hidden() && is_real)
        next = mine.masks.at(key + key_step);
      if (key >= mine.end_key || !is_real)
        break;
      mask = next;
    }
    sycl::group_barrier(item.get_sub_group());
    return state;
  }

  void take_keys(sycl::nd_item<1> item, const task &mine, std::uint32_t first_key, decode_mask mask,
                 decode_softmax<slice> &state) const {
    const std::uint32_t lane = lane_of(item);
    const auto size = static_cast<std::uint32_t>(work.head_size);
    decode_scores scores;
    std::uint32_t first = 0;
#pragma nounroll
    do {
      std::uint8_t *const keys = mine.cache.keys(first);
      if constexpr (has_prologue) {
        mine.queries.template patch<Stretch>(head_prologue::keys, 0, first_key, keys);
        mine.queries.template patch<slice>(head_prologue::values, mine.first_value, first_key,
                                           mine.cache.values());
      }
      multiply_rows<Stretch>(keys, mine.queries.all() + 2 * first, mine.queries.pitch(),
                             has_prologue ? Stretch : size - first, lane, scores);
    } while (!AnyCache && !has_prologue && (first += Stretch) < size);
    float scale = work.scale;
    if (shape.is_unusual) [[unlikely]] {
      scale = 1;
      scores.transform([&](float product) { return mine.rows.capped(product); });
#pragma unroll
      for (std::uint32_t i = 0; i < decode_scores::own_rows; ++i)
        if (mine.rows.cache_row(first_key + decode_scores::row(lane, i)) < 0)
          for (std::uint32_t &entry : mask.at[i])
            entry = masked_f16;
    }
    state.weigh(item, scores, mask, [&](float product, float bias, std::uint32_t row) {
      return product * scale + mine.slopes[row] * bias;
    });
    state.add(mine.cache.values(), scores, lane);
  }
};

} // namespace tandem::ggml::tuned
