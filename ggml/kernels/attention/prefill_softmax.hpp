// What both prefill kernels do with their scores. They take 128 rows, which stream over the keys
// together through tiles in local memory.
#pragma once

#include "kernels/attention/attention_rows.hpp"
#include "tile/fragments.hpp"

#include <sycl/ext/tandem/async_copy.hpp>

namespace tandem::ggml::tuned {

struct prefill_shape {
  static constexpr std::uint32_t rows = 128;
  static constexpr std::uint32_t sub_groups = rows / fragment_rows;
  static constexpr std::uint32_t keys = shared_tile::k; ///< taken at a time
  static constexpr std::uint32_t tile_bytes = shared_tile::bytes(keys);

  std::uint32_t row_blocks;
  std::uint32_t heads;  ///< of keys, through all sequences
  std::uint32_t slices; ///< of the values, each of which has groups of its own

  /// The values that a group takes, for keys of so many elements.
  static constexpr std::uint32_t slice(std::uint32_t stretch) { return std::min(stretch, 128U); }
  /// A block's keys and values.
  static constexpr std::uint32_t stage_bytes(std::uint32_t stretch) {
    return (stretch + slice(stretch)) / shared_tile::k * tile_bytes;
  }
  /// Two stages, and a little for group algorithms.
  static constexpr std::uint32_t least_local_bytes(std::uint32_t stretch) {
    return 2 * stage_bytes(stretch) + 1024;
  }
};

/// Keys are in the order of `item_of`, so a lane's mask entries are adjacent.
using prefill_scores = accumulator<prefill_shape::keys>;

/// The keys that a block of rows can see lie within these. The first is a multiple of 64.
struct key_range {
  std::uint32_t first, end;

  /// Searches the mask from its end, and then from its start, a window of keys at a time.
  key_range(sycl::nd_item<1> item, const attention_operands &work, const attention_rows &rows,
            std::uint32_t first_row)
      : first(0), end(divide_up(static_cast<std::uint32_t>(work.key_count), 8U) * 8) {
    if (work.mask.data == nullptr || work.mask.head_stride != 0)
      return;
    constexpr std::uint32_t window = 8 * prefill_shape::sub_groups * lanes / 2;
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const std::uint32_t last_position = rows.position(first_row + prefill_shape::rows - 1);
    const std::uint32_t distance = 8 * (id % (window / 8));
    // In a short range, a search for its start would cost more than it could save.
#pragma nounroll
    for (int side = 0; side < (end > window / 2 ? 2 : 1); ++side) {
#pragma nounroll
      while (first < end) {
        std::uint32_t differences = 0;
        if (distance < end - first) {
#pragma unroll 8
          for (std::uint32_t position = rows.position(first_row) + id / (window / 8);
               position <= last_position; position += 2)
            for (const std::uint32_t pair :
                 reinterpret_cast<const f16x8 *>(
                     rows.mask_at(position) + (side == 0 ? end - 8 - distance : first + distance))
                     ->at)
              differences |= pair ^ masked_f16 * 0x10001;
        }
        const std::uint32_t hidden = sycl::reduce_over_group(
            item.get_group(), differences != 0 ? distance : window, sycl::minimum<std::uint32_t>());
        const std::uint32_t cut = std::min(hidden, end - first);
        first += side == 0 ? 0 : cut;
        end -= side == 0 ? cut : 0;
        if (hidden < window)
          break;
      }
    }
    first -= first % prefill_shape::keys;
  }
};

/// For a lane's own scores.
class prefill_mask {
public:
  using row_starts = const std::uint16_t * [prefill_scores::own_rows];

  /// `first_row` is the sub-group's.
  static void find_rows(const attention_rows &rows, std::uint32_t first_row, std::uint32_t lane,
                        row_starts &found) {
#pragma unroll
    for (std::uint32_t i = 0; i < prefill_scores::own_rows; ++i)
      found[i] =
          rows.mask(first_row + prefill_scores::row(lane, i)) + prefill_scores::first_item(lane);
  }

  prefill_mask(const attention_operands &work, const row_starts &rows, std::uint32_t key) {
#pragma unroll
    for (std::uint32_t i = 0; i < prefill_scores::own_rows * vectors; ++i)
      if (work.mask.data != nullptr)
        m_entries[i / vectors][i % vectors] =
            reinterpret_cast<const f16x8 *>(rows[i / vectors] + key)[i % vectors];
  }

  [[nodiscard]] float bias(std::uint32_t row, std::uint32_t key) const {
    return f16_of(m_entries[row][key / 8].at[key / 2 % 4], static_cast<int>(key % 2));
  }

private:
  static constexpr std::uint32_t vectors = prefill_scores::own_columns / 8;

  f16x8 m_entries[prefill_scores::own_rows][vectors] = {};
};

/// For a lane's own rows.
template <std::uint32_t Size> struct prefill_softmax {
  static constexpr std::uint32_t own_rows = prefill_scores::own_rows;
  static constexpr std::uint32_t own_keys = prefill_scores::own_columns;

  accumulator<Size> sums;
  float highest[own_rows] = {lowest_score, lowest_score};
  float weight[own_rows] = {};
  float fade[own_rows] = {};

  /// Turns products into weights, and leaves the sums alone. `score_of(product, row, key)` counts
  /// the lane's own rows and keys.
  template <class Score> void weigh(sycl::nd_item<1> item, prefill_scores &scores, Score score_of) {
    float raised[own_rows];
#pragma unroll
    for (std::uint32_t row = 0; row < own_rows; ++row) {
      float best[2] = {highest[row], highest[row]};
#pragma unroll
      for (std::uint32_t key = 0; key < own_keys; ++key) {
        float &score = scores.at(row, key);
        score = score_of(score, row, key);
        best[key % 2] = larger(best[key % 2], score);
      }
      raised[row] = larger(best[0], best[1]);
    }
    for (float &each : raised)
      each = prefill_scores::across_row(item.get_sub_group(), each, larger);
#pragma unroll
    for (std::uint32_t row = 0; row < own_rows; ++row) {
      const float shift = -raised[row] * log2_e;
      fade[row] = sycl::native::exp2((highest[row] - raised[row]) * log2_e);
      highest[row] = raised[row];
      float totals[2] = {weight[row] * fade[row], -0.0F};
#pragma unroll
      for (std::uint32_t key = 0; key < own_keys; ++key)
        totals[key % 2] += scores.at(row, key) =
            sycl::native::exp2(scores.at(row, key) * log2_e + shift);
      weight[row] = totals[0] + totals[1];
    }
  }

  /// After `weigh`: makes the sums and an operand ready for the values.
  void prepare(const prefill_scores &weights, a_fragment &operand) {
#pragma unroll
    for (std::uint32_t row = 0; row < own_rows; ++row) {
      sums.scale_row(row, fade[row]);
#pragma unroll
      for (std::uint32_t key = 0; key < own_keys; key += 2)
        operand.set_pair(row, key, weights.at(row, key), weights.at(row, key + 1));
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
