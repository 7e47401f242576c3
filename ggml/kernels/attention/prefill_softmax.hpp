// What the prefill kernels do with their scores. A group's rows stream over the keys together,
// through tiles in local memory.
#pragma once

#include "kernels/attention/attention_rows.hpp"
#include "kernels/attention/visible_keys.hpp"
#include "tile/fragments.hpp"

#include <sycl/ext/tandem/async_copy.hpp>

#include <functional>

namespace tandem::ggml::tuned {

struct prefill_shape {
  static constexpr std::uint32_t rows = 128;
  static constexpr std::uint32_t sub_groups = rows / fragment_rows;
  static constexpr std::uint32_t keys = shared_tile::k; ///< taken at a time
  static constexpr std::uint32_t tile_bytes = shared_tile::bytes(keys);

  std::uint32_t row_blocks;
  std::uint32_t heads;                ///< of keys, through all sequences
  std::uint32_t slices;               ///< of the values, each of which has groups of its own
  std::uint32_t splits;               ///< of the keys, likewise
  head_rows<const key_range> visible; ///< optional
  float4 *partials;                   ///< [block][split][float4][work-item]
  std::uint32_t *arrivals;            ///< [block]

  /// The values that a group takes, for keys of so many elements.
  static constexpr std::uint32_t slice(std::uint32_t stretch) { return std::min(stretch, 128U); }
  /// What a work-item leaves of a split: its sums, and then its rows' highest scores and weights.
  static constexpr std::uint32_t partial_float4s(std::uint32_t slice) {
    return slice * fragment_rows / lanes / 4 + 1;
  }
  /// A block's keys and values.
  static constexpr std::uint32_t stage_bytes(std::uint32_t stretch) {
    return (stretch + slice(stretch)) / shared_tile::k * tile_bytes;
  }
  static constexpr std::uint32_t local_bytes(std::uint32_t stretch) {
    return 2 * stage_bytes(stretch);
  }
};

/// Keys are in the order of `item_of`, so a lane's mask entries are adjacent.
using prefill_scores = accumulator<prefill_shape::keys>;

/// A sub-group's rows from `first_row` on, which zeros fill up beyond the head's end.
inline a_fragment query_tile(const attention_operands &work, const attention_rows &rows,
                             std::uint32_t first_row, std::uint32_t tile, std::uint32_t lane) {
  using two_floats = vec<float, 2>;
  a_fragment made;
#pragma unroll
  for (std::uint32_t row = 0; row < a_fragment::own_rows; ++row) {
    const float *const source = rows.query(first_row + a_fragment::row(lane, row));
#pragma unroll
    for (std::uint32_t own = 0; own < a_fragment::own_columns; own += 2) {
      const std::uint32_t at = tile * shared_tile::k + a_fragment::column(lane, own);
      const two_floats two = at < static_cast<std::uint32_t>(work.head_size)
                                 ? *reinterpret_cast<const two_floats *>(source + at)
                                 : two_floats{};
      made.set_pair(row, own, two.at[0], two.at[1]);
    }
  }
  return made;
}

/// A sub-group's work, in a group of `Rows` rows. Sub-groups that share rows take a slice each.
template <std::uint32_t Rows = prefill_shape::rows> struct prefill_task {
  std::uint32_t block; ///< of results
  std::uint32_t split;
  std::uint32_t first_value;
  std::uint32_t first_row; ///< of the group
  std::uint32_t in_group;  ///< from there to the sub-group's rows
  attention_rows rows;

  /// Under a causal mask the last rows have the most to do, so they go first.
  prefill_task(sycl::nd_item<1> item, const attention_operands &work, const prefill_shape &shape,
               std::uint32_t slice)
      : block(static_cast<std::uint32_t>(item.get_group(0)) / shape.splits),
        split(static_cast<std::uint32_t>(item.get_group(0)) % shape.splits),
        first_value((Rows == prefill_shape::rows ? block % shape.slices
                                                 : sub_group_of(item) * fragment_rows / Rows) *
                    slice),
        first_row((shape.row_blocks - 1 - block / shape.slices / shape.heads) * Rows),
        in_group(sub_group_of(item) * fragment_rows % Rows),
        rows(work, block / shape.slices % shape.heads) {}

  [[nodiscard]] std::uint32_t own_first_row() const { return first_row + in_group; }

  /// Starts to find the keys that the rows can see. Each lane looks at some of them.
  [[nodiscard]] key_range seen_by_lane(const attention_operands &work, const prefill_shape &shape,
                                       std::uint32_t lane) const {
    const auto count = static_cast<std::uint32_t>(work.key_count);
    if (shape.visible.data == nullptr)
      return {0, count};
    key_range seen{~0U, 0};
#pragma unroll
    for (std::uint32_t row = 0; row < Rows; row += lanes) {
      const key_range own = *rows.at(shape.visible, rows.position(first_row + row + lane), 0);
      seen = {std::min(seen.first, own.first), std::max(seen.end, own.end)};
    }
    return {seen.first, std::min(seen.end, count)};
  }

  /// This split's share of them, in whole blocks.
  [[nodiscard]] key_range keys(const prefill_shape &shape, const key_range &seen) const {
    constexpr std::uint32_t size = prefill_shape::keys;
    const std::uint32_t end = divide_up(ext::largest_in_sub_group(seen.end), size);
    const std::uint32_t first = std::min(~ext::largest_in_sub_group(~seen.first) / size, end);
    const auto border = [&](std::uint32_t part) {
      return (first + (end - first) * part / shape.splits) * size;
    };
    return {border(split), border(split + 1)};
  }
};

/// For a lane's own scores.
template <class Scores = prefill_scores> class prefill_mask {
public:
  using row_starts = const std::uint16_t * [Scores::own_rows];

  /// `first_row` is the sub-group's.
  static void find_rows(const attention_rows &rows, std::uint32_t first_row, std::uint32_t lane,
                        row_starts &found) {
#pragma unroll
    for (std::uint32_t i = 0; i < Scores::own_rows; ++i)
      found[i] = rows.mask(first_row + Scores::row(lane, i)) + Scores::first_item(lane);
  }

  prefill_mask(const attention_operands &work, const row_starts &rows, std::uint32_t key) {
#pragma unroll
    for (std::uint32_t i = 0; i < Scores::own_rows * vectors; ++i)
      if (work.mask.data != nullptr)
        m_entries[i / vectors][i % vectors] =
            reinterpret_cast<const f16x8 *>(rows[i / vectors] + key)[i % vectors];
  }

  /// `factors` are for each row's entries.
  void add_to(sycl::nd_item<1> item, Scores &scores,
              const float (&factors)[Scores::own_rows]) const {
    std::uint32_t bits = 0;
#pragma unroll
    for (std::uint32_t i = 0; i < Scores::own_rows * vectors * 4; ++i)
      bits |= m_entries[i / 4 / vectors][i / 4 % vectors].at[i % 4];
    if (!sycl::any_of_group(item.get_sub_group(), bits != 0))
      return;
#pragma unroll
    for (std::uint32_t i = 0; i < Scores::own_rows * Scores::own_columns; ++i) {
      const std::uint32_t row = i / Scores::own_columns, key = i % Scores::own_columns;
      scores.at(row, key) +=
          factors[row] * f16_of(m_entries[row][key / 8].at[key / 2 % 4], static_cast<int>(key % 2));
    }
  }

private:
  static constexpr std::uint32_t vectors = Scores::own_columns / 8;

  f16x8 m_entries[Scores::own_rows][vectors] = {};
};

/// For a lane's own rows.
template <std::uint32_t Size> struct prefill_softmax {
  static constexpr std::uint32_t own_rows = prefill_scores::own_rows;

  accumulator<Size> sums;
  float highest[own_rows] = {lowest_score, lowest_score};
  float weight[own_rows] = {};
  float fade[own_rows] = {};

  /// Turns scores, which are yet to be multiplied by a positive `scale`, into weights. It leaves
  /// the sums alone. `agree(best)` may raise each row's best score.
  template <class Scores, class Agree = std::identity>
  void weigh(sycl::nd_item<1> item, Scores &scores, float scale, Agree agree = {}) {
    constexpr std::uint32_t own_keys = Scores::own_columns;
    // Weights of up to e to this power spare most blocks the fading of the sums.
    constexpr float slack = 5;
    float best[own_rows];
#pragma unroll
    for (std::uint32_t row = 0; row < own_rows; ++row) {
      float two[2] = {scores.at(row, 0), scores.at(row, 1)};
#pragma unroll
      for (std::uint32_t key = 2; key < own_keys; ++key)
        two[key % 2] = larger(two[key % 2], scores.at(row, key));
      best[row] = larger(two[0], two[1]) * scale;
    }
    for (float &each : best)
      each = Scores::across_row(item.get_sub_group(), each, larger);
    static_cast<void>(agree(best));
#pragma unroll
    for (std::uint32_t row = 0; row < own_rows; ++row) {
      const float raised = best[row] > highest[row] + slack ? best[row] : highest[row];
      const float shift = -raised * log2_e;
      fade[row] = sycl::native::exp2((highest[row] - raised) * log2_e);
      highest[row] = raised;
      float totals[2] = {weight[row] * fade[row], -0.0F};
#pragma unroll
      for (std::uint32_t key = 0; key < own_keys; ++key)
        totals[key % 2] += scores.at(row, key) =
            sycl::native::exp2(scores.at(row, key) * (scale * log2_e) + shift);
      weight[row] = totals[0] + totals[1];
    }
  }

  /// After `weigh`. It waits for the sums, behind a branch that keeps the assembler from doing so
  /// before the exponentials.
  void fade_sums(sycl::nd_item<1> item) {
    if (sycl::any_of_group(item.get_sub_group(), fade[0] != 1 || fade[1] != 1)) {
      sums.finish();
#pragma unroll
      for (std::uint32_t row = 0; row < own_rows; ++row)
        sums.scale_row(row, fade[row]);
    }
    sums.finish();
  }

  /// Does that, and makes the weights an operand.
  void prepare(sycl::nd_item<1> item, prefill_scores &weights, a_fragment &operand) {
    fade_sums(item);
    weights.finish(); // which keeps the writes below from reaching a running matmul's operand
    operand.set(weights);
  }

  /// Stores the results, or leaves that to the split that ends last. It needs a word of `local`.
  template <std::uint32_t Rows>
  void finish(sycl::nd_item<1> item, const attention_operands &work, const prefill_shape &shape,
              const prefill_task<Rows> &mine, std::uint8_t *local) {
    if (shape.splits > 1) {
      float4 *const first = shape.partials + item.get_local_id(0) +
                            std::uint64_t{mine.block} * shape.splits * split_float4s;
      leave(first + mine.split * split_float4s);
      if (!arrives_last(item, shape.arrivals[mine.block], shape.splits,
                        *reinterpret_cast<std::uint32_t *>(local)))
        return;
      // In a fixed order, whichever split does it.
      *this = {};
#pragma nounroll
      for (std::uint32_t split = 0; split < shape.splits; ++split)
        add(first + split * split_float4s);
    }
    store(item, work, mine.rows, mine.own_first_row(), mine.first_value);
  }

private:
  static constexpr std::uint32_t group_size = prefill_shape::sub_groups * lanes;
  static constexpr std::uint32_t sum_float4s = prefill_shape::partial_float4s(Size) - 1;
  static constexpr std::uint32_t split_float4s = (sum_float4s + 1) * group_size;

  void leave(float4 *partial) const {
#pragma unroll
    for (std::uint32_t i = 0; i < sum_float4s; ++i)
      partial[i * group_size] = {
          {sums.at(0, 2 * i), sums.at(1, 2 * i), sums.at(0, 2 * i + 1), sums.at(1, 2 * i + 1)}};
    partial[sum_float4s * group_size] = {{highest[0], highest[1], weight[0], weight[1]}};
  }

  void add(const float4 *partial) {
    const float4 theirs = partial[sum_float4s * group_size];
    float share[own_rows];
#pragma unroll
    for (std::uint32_t row = 0; row < own_rows; ++row) {
      const float raised = larger(highest[row], theirs.at[row]);
      fade[row] = sycl::native::exp2((highest[row] - raised) * log2_e);
      share[row] = sycl::native::exp2((theirs.at[row] - raised) * log2_e);
      highest[row] = raised;
      weight[row] = weight[row] * fade[row] + theirs.at[own_rows + row] * share[row];
    }
#pragma unroll
    for (std::uint32_t i = 0; i < sum_float4s; ++i) {
      const float4 four = partial[i * group_size];
#pragma unroll
      for (std::uint32_t j = 0; j < 4; ++j) {
        float &sum = sums.at(j % 2, 2 * i + j / 2);
        sum = sum * fade[j % 2] + four.at[j] * share[j % 2];
      }
    }
  }

  /// `first_row` is the sub-group's.
  void store(sycl::nd_item<1> item, const attention_operands &work, const attention_rows &rows,
             std::uint32_t first_row, std::uint32_t first_value) const {
    const sycl::sub_group sub_group = item.get_sub_group();
    const std::uint32_t lane = lane_of(item);
    std::uint32_t wrong = 0;
#pragma unroll
    for (std::uint32_t row = 0; row < own_rows; ++row) {
      const std::uint32_t own = sums.row(lane, row);
      const float scale =
          rows.final_factor(first_row + own, highest[row] * log2_e,
                            sums.across_row(sub_group, weight[row], sycl::plus<float>()));
      float *const output = rows.output(first_row + own);
      const bool exists = first_row + own < rows.count();
      float size = 0;
#pragma unroll
      for (std::uint32_t i = 0; i < sums.own_columns; i += 2) {
        const std::uint32_t at = first_value + sums.column(lane, i);
        const vec<float, 2> pair{{sums.at(row, i) * scale, sums.at(row, i + 1) * scale}};
        size += sycl::fabs(pair.at[0]) + sycl::fabs(pair.at[1]);
        if (exists && at < static_cast<std::uint32_t>(work.value_size))
          *reinterpret_cast<vec<float, 2> *>(output + at) = pair;
      }
      size = sums.across_row(sub_group, size, sycl::plus<float>());
      if (exists && (!sycl::isfinite(size) || rows.is_doubtful(highest[row]) ||
                     (work.may_underflow && size < Size * least_normal_f16)))
        wrong |= 1U << own;
    }
    if (!sycl::any_of_group(sub_group, wrong != 0))
      return;
#pragma nounroll
    for (wrong = sycl::reduce_over_group(sub_group, wrong, sycl::bit_or<std::uint32_t>());
         wrong != 0; wrong &= wrong - 1)
      rows.repair(sub_group, first_row + sycl::ctz(wrong), first_value, Size);
  }
};

} // namespace tandem::ggml::tuned
