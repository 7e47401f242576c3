// What the decode kernel does with its scores. It takes eight rows, with the keys dealt out to
// sub-groups and groups.
//
// Keys and values are the A operands, and the rows are the columns, so little of a fragment is
// wasted.
#pragma once

#include "kernels/attention/attention_rows.hpp"
#include "kernels/attention/cache_stage.hpp"
#include "tile/narrow_matmul.hpp"

namespace tandem::ggml::tuned {

struct decode_shape {
  static constexpr std::uint32_t sub_groups = 8;
  static constexpr std::uint32_t rows = narrow_columns;
  static constexpr std::uint32_t keys = fragment_rows; ///< that a sub-group takes at a time
  static_assert(keys == cache_stage::rows && sub_groups == rows);

  divisor slices;  ///< of the values, each of which has groups of its own
  divisor sharers; ///< the groups that read the same keys
  divisor splits;
  std::uint32_t split_keys;
  bool rehearses;
  bool is_unusual; ///< It has a soft cap or listed rows.

  /// The values that a group takes, for the most elements of a key that are under way at a time.
  static constexpr std::uint32_t slice(std::uint32_t stretch) { return std::min(stretch, 128U); }
  /// A row's result over some keys: unnormalised sums, then the highest score and the total weight.
  static constexpr std::uint32_t partial_floats(std::uint32_t slice) { return slice + 4; }
  /// A sub-group's share of local memory holds keys and values, and at last its results. Quantised
  /// ones are unpacked in turn into the first place.
  static constexpr std::uint32_t own_bytes(std::uint32_t stretch, bool any_cache) {
    return keys * row_pitch(stretch) +
           (any_cache ? cache_stage::bytes(stretch) + cache_stage::bytes(slice(stretch))
                      : keys * row_pitch(slice(stretch)));
  }
  /// The queries follow the sub-groups' shares and a word for `arrives_last`.
  static constexpr std::uint32_t queries_at(std::uint32_t stretch, bool any_cache) {
    return sub_groups * own_bytes(stretch, any_cache) + 16;
  }
  static constexpr std::uint32_t query_pitch(std::uint32_t head_size) {
    return row_pitch(divide_up(head_size, 64U) * 64);
  }
  /// After the queries, a prologue keeps a key, a value, and the sines and cosines.
  static constexpr std::uint32_t local_bytes(std::uint32_t head_size, std::uint32_t stretch,
                                             bool any_cache) {
    return queries_at(stretch, any_cache) + (rows + 4) * query_pitch(head_size);
  }
};

using decode_scores = narrow_accumulator;

/// For a lane's own scores, by key and then by row.
struct decode_mask {
  std::uint32_t at[decode_scores::own_rows][decode_scores::own_columns];

  [[nodiscard]] bool is_hidden() const {
    std::uint32_t differences = 0;
    for (const auto &of_key : at)
      for (const std::uint32_t each : of_key)
        differences |= each ^ masked_f16;
    return ext::largest_in_sub_group(differences) == 0;
  }
};

/// Reads a lane's entries of the mask. Keys from `end` on are hidden.
class decode_masks {
public:
  decode_masks(const attention_operands &work, const attention_rows &rows, std::uint32_t first_row,
               std::uint32_t end, std::uint32_t lane)
      : m_own_end(static_cast<std::int32_t>(end - decode_scores::row(lane, 0))),
        m_exists(work.mask.data != nullptr) {
#pragma unroll
    for (std::uint32_t i = 0; i < decode_scores::own_columns; ++i) {
      m_rows[i] =
          rows.mask(first_row + decode_scores::column(lane, i)) + decode_scores::row(lane, 0);
      ext::compute_now(m_rows[i]);
    }
  }

  [[nodiscard]] decode_mask at(std::uint32_t first_key) const {
    decode_mask mask;
#pragma unroll
    for (std::uint32_t key = 0; key < decode_scores::own_rows; ++key) {
      const bool is_there =
          static_cast<std::int32_t>(first_key + decode_scores::row(0, key)) < m_own_end;
#pragma unroll
      for (std::uint32_t row = 0; row < decode_scores::own_columns; ++row) {
        mask.at[key][row] = is_there ? 0 : masked_f16;
        if (is_there && m_exists)
          mask.at[key][row] = (m_rows[row] + first_key)[decode_scores::row(0, key)];
      }
    }
    return mask;
  }

private:
  const std::uint16_t *m_rows[decode_scores::own_columns];
  std::int32_t m_own_end;
  bool m_exists;
};

/// For a lane's own rows.
template <std::uint32_t Size> class decode_softmax {
public:
  /// Turns products into weights. What `score_of(product, mask, own_row)` says of a masked key is
  /// ignored.
  template <class Score>
  void weigh(sycl::nd_item<1> item, decode_scores &scores, const decode_mask &mask,
             Score score_of) {
    float raised[own_rows];
#pragma unroll
    for (std::uint32_t row = 0; row < own_rows; ++row) {
      raised[row] = m_highest[row];
#pragma unroll
      for (std::uint32_t key = 0; key < own_keys; ++key) {
        float &score = scores.at(key, row);
        score = score_of(score, f16_of(mask.at[key][row]), row) * log2_e;
        score = mask.at[key][row] == masked_f16 ? minus_infinity : score;
        raised[row] = larger(raised[row], score);
      }
    }
    for (float &each : raised)
      each = decode_scores::across_column(item.get_sub_group(), each, larger);
#pragma unroll
    for (std::uint32_t row = 0; row < own_rows; ++row) {
      const float fade = sycl::native::exp2(m_highest[row] - raised[row]);
      m_highest[row] = raised[row];
      m_weight[row] *= fade;
#pragma unroll
      for (std::uint32_t key = 0; key < own_keys; ++key)
        m_weight[row] += scores.at(key, row) =
            sycl::native::exp2(scores.at(key, row) - raised[row]);
      m_sums.scale_column(row, fade);
    }
  }

  template <std::uint32_t Pitch = row_pitch(Size)>
  void add(const std::uint8_t *values, const decode_scores &weights, std::uint32_t lane) {
    m_sums.template add<Pitch>(values, weights, lane);
  }

  void store(sycl::nd_item<1> item, std::uint32_t lane, float *partial) const {
#pragma unroll
    for (std::uint32_t row = 0; row < own_rows; ++row) {
      float *const own =
          partial + decode_scores::column(lane, row) * decode_shape::partial_floats(Size);
      const float total =
          decode_scores::across_column(item.get_sub_group(), m_weight[row], sycl::plus<float>());
      if (decode_scores::row(lane, 0) == 0)
        *reinterpret_cast<vec<float, 2> *>(own + Size) = {{m_highest[row], total}};
    }
    m_sums.store_transposed(partial, decode_shape::partial_floats(Size), lane);
  }

private:
  static constexpr std::uint32_t own_keys = decode_scores::own_rows;
  static constexpr std::uint32_t own_rows = decode_scores::own_columns;

  tall_accumulator<Size> m_sums;
  float m_highest[own_rows] = {lowest_score, lowest_score};
  float m_weight[own_rows] = {};
};

} // namespace tandem::ggml::tuned
