// What both attention kernels share. A key head's rows are its query heads at every position, so
// that heads which share keys read them once.
#pragma once

#include "kernels/tuned/attention.hpp"
#include "kernels/tuned/band_reader.hpp"
#include "kernels/tuned/cache_reader.hpp"

#include <sycl/sycl.hpp>

#include <algorithm>
#include <numbers>

namespace tandem::ggml::tuned {

inline constexpr float log2_e = std::numbers::log2e_v<float>;
inline constexpr float minus_infinity = -__builtin_inff();
/// A running maximum starts finite, so that a masked score less it is never NaN.
inline constexpr float lowest_score = -1e30F;
inline constexpr std::uint32_t masked_half = 0xfc00;

class attention_rows {
public:
  /// `head` counts key heads through all sequences.
  attention_rows(const attention &work, std::uint32_t head)
      : m_work(work), m_sequence(head / static_cast<std::uint32_t>(work.key_heads)),
        m_key_head(head % static_cast<std::uint32_t>(work.key_heads)),
        m_sharers(static_cast<std::uint32_t>(work.query_heads) /
                  static_cast<std::uint32_t>(work.key_heads)) {}

  [[nodiscard]] std::uint32_t count() const {
    return m_sharers * static_cast<std::uint32_t>(m_work.query_count);
  }
  /// Rows past the end stand for the last one.
  [[nodiscard]] std::uint32_t position(std::uint32_t row) const {
    return std::min(row, count() - 1) / m_sharers;
  }

  [[nodiscard]] const float *query(std::uint32_t row) const { return of_row(m_work.queries, row); }
  [[nodiscard]] float *output(std::uint32_t row) const { return of_row(m_work.output, row); }
  [[nodiscard]] const std::uint8_t *keys() const { return at(m_work.keys, 0, m_key_head); }
  [[nodiscard]] const std::uint8_t *values() const { return at(m_work.values, 0, m_key_head); }
  [[nodiscard]] const std::uint16_t *mask(std::uint32_t position) const {
    return m_work.mask + m_sequence * m_work.mask_sequence_stride +
           position * m_work.mask_position_stride;
  }

  /// What a row's sums are to be multiplied by. They and their `weight` count a score of `highest`,
  /// in bits, as one.
  [[nodiscard]] float final_factor(std::uint32_t row, float highest, float weight) const {
    if (m_work.sinks != nullptr)
      weight += sycl::native::exp2(m_work.sinks[head_of(row)] * log2_e - highest);
    return weight == 0 ? 0 : sycl::native::recip(weight);
  }

  /// Past the end of a head, its last eight elements stand in. Such keys meet zeros, and such
  /// values are dropped.
  [[nodiscard]] std::uint32_t within_head(std::uint32_t at) const {
    return std::min(at, static_cast<std::uint32_t>(m_work.head_size) - 8);
  }

private:
  [[nodiscard]] std::uint32_t head_of(std::uint32_t row) const {
    return m_key_head * m_sharers + row % m_sharers;
  }

  template <class Element>
  [[nodiscard]] Element *at(const head_rows<Element> &rows, std::uint32_t position,
                            std::uint32_t head) const {
    return rows.data + m_sequence * rows.sequence_stride + head * rows.head_stride +
           position * rows.position_stride;
  }

  template <class Element>
  [[nodiscard]] Element *of_row(const head_rows<Element> &rows, std::uint32_t row) const {
    return at(rows, position(row), head_of(row));
  }

  const attention &m_work;
  std::uint32_t m_sequence;
  std::uint32_t m_key_head;
  std::uint32_t m_sharers;
};

inline constexpr auto larger = [](float a, float b) { return sycl::fmax(a, b); };

} // namespace tandem::ggml::tuned
