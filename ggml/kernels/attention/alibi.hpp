// Attention with linear biases: each head scales the mask by a slope of its own.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace tandem::ggml {

/// Heads up to a power of two form one geometric series, and the others fall halfway between its
/// terms.
class alibi {
public:
  alibi() = default;
  /// A bias of zero or less makes every slope one.
  alibi(float max_bias, int64_t heads)
      : m_series(std::bit_floor(static_cast<uint32_t>(std::max<int64_t>(heads, 1)))),
        m_step(-std::max(max_bias, 0.0F) / static_cast<float>(m_series)) {}

  [[nodiscard]] float max_bias() const { return -m_step * static_cast<float>(m_series); }

  [[nodiscard]] float log2_slope(int64_t head) const {
    const auto own = static_cast<uint32_t>(head);
    return m_step * (own < m_series ? static_cast<float>(own + 1)
                                    : static_cast<float>(own - m_series) + 0.5F);
  }

private:
  uint32_t m_series = 1;
  float m_step = 0;
};

} // namespace tandem::ggml
