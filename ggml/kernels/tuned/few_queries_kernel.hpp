// Attention for eight rows, with the keys dealt out to sub-groups and groups.
//
// Keys and values are the tensor cores' left operands, and the rows are
// the columns, so little of a tile is wasted when decoding.
#pragma once

#include "kernels/tuned/attention_rows.hpp"
#include "kernels/tuned/cache_stage.hpp"
#include "kernels/tuned/group_tools.hpp"

#include <sycl/ext/tandem/early_launch.hpp>

namespace tandem::ggml::tuned {

struct few_queries_shape {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t rows = 8;
  static constexpr std::uint32_t keys = cache_stage::rows; ///< that a sub-group takes at a time

  std::uint32_t row_blocks;
  std::uint32_t splits;
  std::uint32_t split_keys;

  /// A row's result over some keys: unnormalised sums, then the highest score and the total weight.
  static constexpr std::uint32_t partial_floats(std::uint32_t head_size) { return head_size + 4; }
  /// A sub-group's share of local memory holds quantised keys and values, and at last its results.
  static constexpr std::uint32_t own_bytes(std::uint32_t head_size, bool any_cache) {
    return std::max(4 * rows * partial_floats(head_size),
                    any_cache ? 2 * cache_stage::bytes(head_size) : 0);
  }
  static constexpr std::uint32_t local_bytes(std::uint32_t head_size, bool any_cache) {
    return sub_groups * own_bytes(head_size, any_cache) + 16;
  }
};

/// Serves heads of any multiple of 8 up to `HeadSize`.
template <std::uint32_t HeadSize, bool AnyCache> struct few_queries_kernel {
  static constexpr std::uint32_t sub_groups = few_queries_shape::sub_groups;
  static constexpr std::uint32_t residents = HeadSize <= 128 ? 2 : 1;

  attention work;
  few_queries_shape shape;
  float *partials; ///< [block][split][row]
  std::uint32_t *arrivals;

  void run(sycl::nd_item<1> item, std::uint8_t *local) const {
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t block = group / shape.splits;
    const std::uint32_t split = group % shape.splits;
    const attention_rows rows(work, block / shape.row_blocks);
    const std::uint32_t first_row = block % shape.row_blocks * block_rows;
    auto *const own_partials = reinterpret_cast<float *>(local);
    attend(item, rows, first_row, split,
           own_partials + item.get_sub_group().get_group_linear_id() * own_floats);
    sycl::group_barrier(item.get_group());

    const std::uint32_t row_count = std::min(+block_rows, rows.count() - first_row);
    const auto write_output = [&](std::uint32_t row, std::uint32_t at, quad sums, float highest,
                                  float weight) {
      const float factor = rows.final_factor(first_row + row, highest, weight);
      for (float &sum : sums.at)
        sum *= factor;
      *reinterpret_cast<quad *>(rows.output(first_row + row) + at) = sums;
    };
    if (shape.splits == 1) {
      merge<own_floats>(item, own_partials, sub_groups, row_count, write_output);
      return;
    }
    float *const shared = partials + std::uint64_t{block} * shape.splits * block_floats;
    merge<own_floats>(
        item, own_partials, sub_groups, row_count,
        [&](std::uint32_t row, std::uint32_t at, const quad &sums, float highest, float weight) {
          float *const partial = shared + split * block_floats + row * row_floats;
          *reinterpret_cast<quad *>(partial + at) = sums;
          if (at == 0)
            *reinterpret_cast<two_floats *>(partial + HeadSize) = {{highest, weight}};
        });
    if (arrives_last(item, arrivals[block], shape.splits,
                     *reinterpret_cast<std::uint32_t *>(own_partials + sub_groups * own_floats)))
      merge<block_floats>(item, shared, shape.splits, row_count, write_output);
  }

private:
  using words = eight_halves;
  using two_floats = packet<float, 2>;
  static constexpr std::uint32_t block_rows = few_queries_shape::rows;
  static constexpr std::uint32_t row_floats = few_queries_shape::partial_floats(HeadSize);
  static constexpr std::uint32_t block_floats = block_rows * row_floats;
  static constexpr std::uint32_t own_floats = few_queries_shape::own_bytes(HeadSize, AnyCache) / 4;
  static constexpr std::uint32_t key_step = sub_groups * few_queries_shape::keys;

  /// For a lane's two rows. Sum tile `4 * c + w` has dimensions `64 * c + 8 * (lane / 4) + 2 * w`
  /// and the next as its upper and lower row.
  struct running_softmax {
    ext::sum_tile sums[HeadSize / 16] = {};
    float highest[2] = {lowest_score, lowest_score};
    float weight[2] = {};
  };

  struct cache_tile {
    words keys[2][HeadSize / 32];
    words values[4][HeadSize / 64];
    cache_stage value_stage;
  };

  struct mask_tile {
    std::uint16_t element[4];
  };

  void attend(sycl::nd_item<1> item, const attention_rows &rows, std::uint32_t first_row,
              std::uint32_t split, float *partial) const {
    const std::uint32_t lane = lane_of(item);
    const std::uint32_t end =
        std::min((split + 1) * shape.split_keys, static_cast<std::uint32_t>(work.key_count));
    std::uint32_t key = split * shape.split_keys +
                        item.get_sub_group().get_group_linear_id() * few_queries_shape::keys;
    const std::uint16_t *const masks[2] = {rows.mask(rows.position(first_row + lane % 4 * 2)),
                                           rows.mask(rows.position(first_row + lane % 4 * 2 + 1))};
    const auto load_mask = [&](std::uint32_t first) {
      mask_tile mask{};
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i)
        if (first >= end)
          mask.element[i] = masked_half;
        else if (work.mask != nullptr)
          mask.element[i] = masks[i % 2][first + i / 2 * 8 + lane / 4];
      return mask;
    };
    const float *const query_row = rows.query(first_row + lane / 4);
    auto *const stage = reinterpret_cast<std::uint8_t *>(partial);
    ext::release_successor();
    prefetch(rows, key, end, lane);
    prefetch(rows, key + key_step, end, lane);

    ext::wait_for_predecessor();
    // The first keys are read without waiting for their mask, and with no branch before their use.
    mask_tile mask = load_mask(key);
    cache_tile cache = load_cache(item, rows, std::min(key, end - few_queries_shape::keys), stage);
    words queries[HeadSize / 32];
    load_queries(query_row, lane, queries);

    running_softmax state;
#pragma nounroll
    for (;;) {
      mask_tile next_mask = load_mask(key += key_step);
      prefetch(rows, key + key_step, end, lane);
      take_keys(item, rows, cache, queries, mask, state);
#pragma nounroll
      while (key < end && is_hidden(item, next_mask))
        next_mask = load_mask(key += key_step);
      mask = next_mask;
      if (key >= end)
        break;
      cache = load_cache(item, rows, key, stage);
    }
    store(item, state, partial);
  }

  /// A lane takes one key's row, or that of its value.
  void prefetch(const attention_rows &rows, std::uint32_t first, std::uint32_t end,
                std::uint32_t lane) const {
    const std::uint32_t key = first + lane / 2;
    const bool of_keys = lane % 2 == 0;
    const std::uint8_t *row = of_keys ? rows.keys() + key * work.keys.position_stride
                                      : rows.values() + key * work.values.position_stride;
    const std::uint32_t step = bytes_of_32<AnyCache>(of_keys ? work.keys.type : work.values.type);
#pragma unroll
    for (std::uint32_t part = 0; part < HeadSize / 32; ++part)
      if (key < end && 32 * part < static_cast<std::uint32_t>(work.head_size))
        ext::prefetch_line(row + part * step);
  }

  void load_queries(const float *row, std::uint32_t lane, words (&queries)[HeadSize / 32]) const {
#pragma unroll
    for (std::uint32_t i = 0; i < HeadSize / 16; ++i) {
      const std::uint32_t at = i / 2 * 32 + lane % 4 * 8 + i % 2 * 4;
      const quad four = at < static_cast<std::uint32_t>(work.head_size)
                            ? *reinterpret_cast<const quad *>(row + at)
                            : quad{};
      queries[i / 2].at[i % 2 * 2] = ext::pack_halves(four.at[0], four.at[1]).bits;
      queries[i / 2].at[i % 2 * 2 + 1] = ext::pack_halves(four.at[2], four.at[3]).bits;
    }
  }

  static bool is_hidden(sycl::nd_item<1> item, const mask_tile &mask) {
    return sycl::all_of_group(
        item.get_sub_group(),
        std::ranges::all_of(mask.element, [](std::uint16_t m) { return m == masked_half; }));
  }

  [[nodiscard]] cache_tile load_cache(sycl::nd_item<1> item, const attention_rows &rows,
                                      std::uint32_t first, std::uint8_t *local) const {
    const std::uint32_t lane = lane_of(item);
    const cache_stage keys{rows.keys() + first * work.keys.position_stride,
                           work.keys.position_stride, local};
    cache_tile cache;
    cache.value_stage = {rows.values() + first * work.values.position_stride,
                         work.values.position_stride, local + cache_stage::bytes(HeadSize)};
    if constexpr (AnyCache) {
      const auto start = [&](const cache_stage &stage, element_type type) {
        if (type != element_type::f16)
          stage.start<HeadSize>(work.head_size / 32 * bytes_of_32<true>(type), lane);
      };
      start(keys, work.keys.type);
      start(cache.value_stage, work.values.type);
      ext::commit_copies();
      ext::wait_for_copies<0>();
      sycl::group_barrier(item.get_sub_group());
    }
    read_rows(keys, work.keys.type, [&](auto read) {
#pragma unroll
      for (std::uint32_t i = 0; i < HeadSize / 16; ++i)
        cache.keys[i % 2][i / 2] =
            read(i % 2 * 8 + lane / 4, rows.within_head(i / 2 * 32 + lane % 4 * 8));
    });
    if constexpr (!AnyCache)
      load_values(rows, lane, cache);
    return cache;
  }

  void load_values(const attention_rows &rows, std::uint32_t lane, cache_tile &cache) const {
    read_rows(cache.value_stage, work.values.type, [&](auto read) {
#pragma unroll
      for (std::uint32_t i = 0; i < HeadSize / 16; ++i)
        cache.values[i % 4][i / 4] =
            read(i % 4 / 2 * 8 + lane % 4 * 2 + i % 2, rows.within_head(i / 4 * 64 + lane / 4 * 8));
    });
  }

  /// As `with_reader`, with rows by their number. Halves are read where they are.
  template <class Visit>
  static void read_rows(const cache_stage &stage, element_type type, Visit visit) {
    with_reader<AnyCache>(type, [&](auto read) {
      visit([&](std::uint32_t row, std::uint32_t at) {
        return read(AnyCache && (type == element_type::q8_0 || type == element_type::q4_0)
                        ? stage.copy_of<HeadSize>(row)
                        : stage.first_row + row * stage.stride,
                    at);
      });
    });
  }

  void take_keys(sycl::nd_item<1> item, const attention_rows &rows, cache_tile &cache,
                 const words (&queries)[HeadSize / 32], const mask_tile &mask,
                 running_softmax &state) const {
    const auto &keys = cache.keys;
    const auto &values = cache.values;
    ext::sum_tile scores{};
#pragma unroll
    for (std::uint32_t i = 0; i < HeadSize / 16; ++i) {
      const std::uint32_t *upper = keys[0][i / 2].at + i % 2 * 2;
      const std::uint32_t *lower = keys[1][i / 2].at + i % 2 * 2;
      const std::uint32_t *query = queries[i / 2].at + i % 2 * 2;
      ext::multiply_add(scores, {{{upper[0]}, {lower[0]}, {upper[1]}, {lower[1]}}},
                        {{{query[0]}, {query[1]}}});
    }
    const ext::right_tile weights = weigh(item, scores, mask, state);
    if constexpr (AnyCache) { // only now, as they are near and the keys' registers are free
      load_values(rows, lane_of(item), cache);
      sycl::group_barrier(item.get_sub_group());
    }
#pragma unroll
    for (std::uint32_t i = 0; i < HeadSize / 16; ++i) {
      ext::left_tile transposed;
#pragma unroll
      for (std::uint32_t b = 0; b < 4; ++b)
        transposed.block[b] = {ext::permute_bytes(values[b / 2 * 2][i / 4].at[i % 4],
                                                  values[b / 2 * 2 + 1][i / 4].at[i % 4],
                                                  b % 2 == 0 ? 0x5410 : 0x7632)};
      ext::multiply_add(state.sums[i], transposed, weights);
    }
  }

  [[nodiscard]] ext::right_tile weigh(sycl::nd_item<1> item, ext::sum_tile scores,
                                      const mask_tile &mask, running_softmax &state) const {
    float (&score)[4] = scores.element;
#pragma unroll
    for (int i = 0; i < 4; ++i)
      score[i] = mask.element[i] == masked_half
                     ? minus_infinity
                     : (score[i] * work.scale + half_of(mask.element[i])) * log2_e;
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const float highest = larger(
          state.highest[row],
          across_lanes<4, lanes>(item.get_sub_group(), larger(score[row], score[row + 2]), larger));
      const float fade = sycl::native::exp2(state.highest[row] - highest);
      score[row] = sycl::native::exp2(score[row] - highest);
      score[row + 2] = sycl::native::exp2(score[row + 2] - highest);
      state.highest[row] = highest;
      state.weight[row] = state.weight[row] * fade + score[row] + score[row + 2];
#pragma unroll
      for (ext::sum_tile &sum : state.sums) {
        sum.element[row] *= fade;
        sum.element[row + 2] *= fade;
      }
    }
    return {{ext::transpose(ext::pack_halves(score[0], score[1])),
             ext::transpose(ext::pack_halves(score[2], score[3]))}};
  }

  static void store(sycl::nd_item<1> item, const running_softmax &state, float *partial) {
    const std::uint32_t lane = lane_of(item);
#pragma unroll
    for (std::uint32_t row = 0; row < 2; ++row) {
      float *const own = partial + (lane % 4 * 2 + row) * row_floats;
      const float weight =
          across_lanes<4, lanes>(item.get_sub_group(), state.weight[row], sycl::plus<float>());
      if (lane < 4)
        *reinterpret_cast<two_floats *>(own + HeadSize) = {{state.highest[row], weight}};
#pragma unroll
      for (std::uint32_t i = 0; i < HeadSize / 16; i += 2) {
        const float (&first)[4] = state.sums[i].element;
        const float (&second)[4] = state.sums[i + 1].element;
        *reinterpret_cast<quad *>(own + i / 4 * 64 + lane / 4 * 8 + i % 4 * 2) = {
            {first[row], first[row + 2], second[row], second[row + 2]}};
      }
    }
  }

  /// Joins `count` blocks of partial results in a fixed order, four dimensions a work-item.
  template <std::uint32_t BlockStride, class Sink>
  void merge(sycl::nd_item<1> item, const float *blocks, std::uint32_t count,
             std::uint32_t row_count, Sink sink) const {
#pragma nounroll
    for (auto i = static_cast<std::uint32_t>(item.get_local_id(0)); i < row_count * HeadSize / 4;
         i += sub_groups * lanes) {
      const std::uint32_t row = i / (HeadSize / 4);
      const std::uint32_t at = i % (HeadSize / 4) * 4;
      if (at >= static_cast<std::uint32_t>(work.head_size))
        continue;
      quad sums{};
      float highest = lowest_score;
      float weight = 0;
#pragma unroll 8
      for (std::uint32_t part = 0; part < count; ++part) {
        const float *const partial = blocks + part * BlockStride + row * row_floats;
        const two_floats totals = *reinterpret_cast<const two_floats *>(partial + HeadSize);
        const quad terms = *reinterpret_cast<const quad *>(partial + at);
        const float raised = larger(highest, totals.at[0]);
        const float old_share = sycl::native::exp2(highest - raised);
        const float new_share = sycl::native::exp2(totals.at[0] - raised);
        highest = raised;
        weight = weight * old_share + totals.at[1] * new_share;
#pragma unroll
        for (int d = 0; d < 4; ++d)
          sums.at[d] = sums.at[d] * old_share + terms.at[d] * new_share;
      }
      sink(row, at, sums, highest, weight);
    }
  }
};

} // namespace tandem::ggml::tuned
