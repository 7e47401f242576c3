// Joins the results of a decode kernel's sub-groups, and then those of its groups.
#pragma once

#include "kernels/attention/decode_softmax.hpp"
#include "kernels/attention/partial_result.hpp"

namespace tandem::ggml::tuned {

/// Each sub-group leaves its results in `OwnFloats` of local memory. A work-item joins four
/// elements of one row.
template <std::uint32_t Size, std::uint32_t OwnFloats> class decode_merge {
public:
  static constexpr std::uint32_t row_floats = decode_shape::partial_floats(Size);
  static constexpr std::uint32_t block_floats = decode_shape::rows * row_floats;

  /// The first sub-groups have keys most often, so the last take the first rows.
  decode_merge(const attention_operands &work, const attention_rows &rows, sycl::nd_item<1> item,
               std::uint32_t first_row, std::uint32_t first_value)
      : m_work(work), m_rows(rows), m_item(item), m_first_row(first_row),
        m_first_value(first_value),
        m_row((sub_groups * lanes - 1 - static_cast<std::uint32_t>(item.get_local_id(0))) /
              (Size / 4)),
        m_at(item.get_local_id(0) % (Size / 4) * 4),
        m_output(m_row < decode_shape::rows && first_row + m_row < rows.count() &&
                         first_value + m_at < static_cast<std::uint32_t>(work.value_size)
                     ? rows.output(first_row + m_row) + first_value + m_at
                     : nullptr) {
    ext::compute_now(m_output);
  }

  /// Of a work-item's elements.
  using finding = partial_result::finding;
  using enum partial_result::finding;

  /// Follows a barrier. `shared` has room for the results of each split of this block. Unless
  /// `is_real`, it writes nothing and meets no barrier.
  finding run(float *own_partials, float *shared, std::uint32_t &arrivals, std::uint32_t split,
              std::uint32_t splits, bool is_real) const {
    partial_result joined = join<OwnFloats>(own_partials, sub_groups);
    if (splits > 1 && is_real) {
      if (m_output != nullptr)
        joined.store<Size>(shared + split * block_floats + m_row * row_floats, m_at);
      if (!arrives_last(m_item, arrivals, splits,
                        *reinterpret_cast<std::uint32_t *>(own_partials + sub_groups * OwnFloats)))
        return none;
      joined = join<block_floats>(shared, splits);
    }
    return joined.finish(m_work, m_rows, m_first_row + m_row, is_real ? m_output : nullptr);
  }

  /// A row is computed again if some of it is wrong, or all of it is small.
  void repair(finding own) const {
    if (ext::largest_in_sub_group(own) <= sound) [[likely]]
      return;
    const sycl::sub_group sub_group = m_item.get_sub_group();
    const auto rows_with = [&](finding which) {
      return sycl::reduce_over_group(sub_group, std::uint32_t{own == which} << m_row,
                                     sycl::bit_or<std::uint32_t>());
    };
#pragma nounroll
    for (std::uint32_t left = rows_with(wrong) | (rows_with(small) & ~rows_with(sound)); left != 0;
         left &= left - 1)
      m_rows.repair(sub_group, m_first_row + sycl::ctz(left), m_first_value, Size);
  }

private:
  static constexpr std::uint32_t sub_groups = decode_shape::sub_groups;
  static_assert(Size / 4 <= lanes);

  template <std::uint32_t BlockStride>
  partial_result join(const float *blocks, std::uint32_t count) const {
    if (m_output == nullptr)
      return {};
    return partial_result::join<Size>(blocks + m_row * row_floats, m_at, BlockStride, count);
  }

  const attention_operands &m_work;
  const attention_rows &m_rows;
  sycl::nd_item<1> m_item;
  std::uint32_t m_first_row;
  std::uint32_t m_first_value;
  std::uint32_t m_row;
  std::uint32_t m_at;
  float *m_output; ///< Null if this work-item has no part.
};

} // namespace tandem::ggml::tuned
