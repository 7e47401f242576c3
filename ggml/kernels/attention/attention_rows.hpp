// What the attention kernels share. A key head's rows are its query heads at every position, so
// that heads which share keys read them once.
#pragma once

#include "kernels/attention/cache_reader.hpp"
#include "kernels/attention/exact_row.hpp"
#include "kernels/attention/operands.hpp"
#include "tile/group_tools.hpp"

#include <sycl/sycl.hpp>

#include <algorithm>
#include <numbers>

namespace tandem::ggml::tuned {

inline constexpr float log2_e = std::numbers::log2e_v<float>;
inline constexpr std::uint32_t masked_f16 = 0xfc00;

class attention_rows {
public:
  /// `head` counts key heads through all sequences.
  attention_rows(const attention_operands &work, std::uint32_t head)
      : m_work(work), m_sequence(head / work.key_heads), m_key_head(head % work.key_heads) {}

  [[nodiscard]] std::uint32_t count() const {
    return m_work.sharers.value() * static_cast<std::uint32_t>(m_work.query_count);
  }
  /// Rows past the end stand for the last one.
  [[nodiscard]] std::uint32_t position(std::uint32_t row) const {
    return std::min(row, count() - 1) / m_work.sharers;
  }

  [[nodiscard]] const float *query(std::uint32_t row) const { return of_row(m_work.queries, row); }
  [[nodiscard]] float *output(std::uint32_t row) const { return of_row(m_work.output, row); }
  [[nodiscard]] const std::uint8_t *keys() const { return at(m_work.keys, 0, m_key_head); }
  [[nodiscard]] const std::uint8_t *values() const { return at(m_work.values, 0, m_key_head); }
  [[nodiscard]] const std::uint16_t *mask(std::uint32_t row) const {
    return of_row(m_work.mask, row);
  }
  [[nodiscard]] float slope(std::uint32_t row) const {
    return sycl::native::exp2(m_work.op.slopes.log2_slope(head_of(row)));
  }
  /// The row of the cache that has a key. Negative if there is none.
  [[nodiscard]] std::int32_t cache_row(std::uint32_t key) const {
    return key < m_work.key_count ? static_cast<std::int32_t>(m_work.op.row_at(key, m_sequence))
                                  : -1;
  }

  /// A product of a query and a key, scaled and capped.
  [[nodiscard]] float capped(float product) const {
    const float cap = m_work.op.soft_cap, score = product * m_work.scale;
    if (cap == 0)
      return score;
    // Near zero the series keeps the bits that the exponential would cancel.
    const float x = score * sycl::native::recip(cap), square = x * x;
    const float series = score * (1 + square * (square * (2.0F / 15) - 1.0F / 3));
    const float exponential = cap * (1 - 2 * sycl::native::recip(1 + sycl::native::exp(2 * x)));
    const float capped = square < 0x1p-6F ? series : exponential;
    return capped + 0 * product; // which keeps an overflow from passing unnoticed
  }

  /// Whether a row's highest score casts doubt on its result.
  [[nodiscard]] bool is_doubtful(float highest) const {
    return highest == lowest_score ? m_work.op.mask.type == element_type::f32 && m_work.op.mask.data
                                   : sycl::fabs(highest) > m_work.largest_trusted_score;
  }

  void repair(sycl::sub_group sub_group, std::uint32_t row, std::uint32_t first,
              std::uint32_t count) const {
    sycl::group_barrier(sub_group);
    attend_exactly(sub_group, m_work.op, {0, position(row), head_of(row), m_sequence}, first,
                   std::min<std::uint32_t>(first + count, m_work.value_size));
  }

  /// What a row's sums are to be multiplied by. They and their `weight` count a score of `highest`,
  /// in bits, as one.
  [[nodiscard]] float final_factor(std::uint32_t row, float highest, float weight) const {
    if (m_work.sinks != nullptr)
      weight += sycl::native::exp2(m_work.sinks[head_of(row)] * log2_e - highest);
    return weight == 0 ? 0 : sycl::native::recip(weight);
  }

  [[nodiscard]] std::uint32_t key_head() const { return m_key_head; }
  [[nodiscard]] std::uint32_t head_of(std::uint32_t row) const {
    return m_key_head * m_work.sharers.value() + row % m_work.sharers;
  }

  template <class Element>
  [[nodiscard]] Element *at(const head_rows<Element> &rows, std::uint32_t position,
                            std::uint32_t head) const {
    return rows.data + m_sequence * rows.sequence_stride + head * rows.head_stride +
           position * rows.position_stride;
  }

private:
  template <class Element>
  [[nodiscard]] Element *of_row(const head_rows<Element> &rows, std::uint32_t row) const {
    return at(rows, position(row), head_of(row));
  }

  const attention_operands &m_work;
  std::uint32_t m_sequence;
  std::uint32_t m_key_head;
};

inline constexpr auto larger = [](float a, float b) { return sycl::fmax(a, b); };

} // namespace tandem::ggml::tuned
