// The unit of an integer dot product: 32 consecutive weights or activations, as signed bytes.
#pragma once

#include "format/block.hpp"
#include "tile/vec.hpp"

#include <sycl/ext/tandem/packed.hpp>
#include <sycl/ext/tandem/read_only.hpp>

namespace tandem::ggml::tuned {

inline constexpr std::uint32_t span_length = 32;

/// Sixteen signed bytes.
using half_span = vec<std::uint32_t, 4>;

struct weight_span {
  half_span levels[2];
  affine halves[2];
};

/// An activation is `step * level`.
struct rounded_span {
  struct alignas(16) summary {
    float step;
    float sum; ///< of the rounded values
    float half_sums[2];
  };

  half_span levels[2];
  summary facts;
};

/// A token's spans lie in three planes, so that neighbouring spans are read from neighbouring
/// bytes.
class rounded_row {
public:
  rounded_row(std::uint8_t *rows, std::uint32_t row, std::uint32_t spans)
      : m_first(reinterpret_cast<half_span *>(rows) + std::uint64_t{row} * spans * planes),
        m_spans(spans) {}

  [[nodiscard]] rounded_span load(std::uint32_t span) const {
    const auto plane = [&](std::uint32_t i) {
      return sycl::ext::tandem::load_read_only(m_first + span + i * m_spans);
    };
    return {{plane(0), plane(1)}, __builtin_bit_cast(rounded_span::summary, plane(2))};
  }

  /// To the next token.
  void advance() { m_first += m_spans * planes; }

  void store(std::uint32_t span, const rounded_span &made) const {
    m_first[span] = made.levels[0];
    m_first[span + m_spans] = made.levels[1];
    m_first[span + 2 * m_spans] = __builtin_bit_cast(half_span, made.facts);
  }

private:
  static constexpr std::uint32_t planes = sizeof(rounded_span) / sizeof(half_span);

  half_span *m_first;
  std::uint32_t m_spans;
};

inline std::int32_t dot(const half_span &one, const half_span &other, std::int32_t sum = 0) {
#pragma unroll
  for (int i = 0; i < 4; ++i)
    sum = sycl::ext::tandem::dot_bytes(one.at[i], other.at[i], sum);
  return sum;
}

/// Adds the dot product to `sum`. Without `HasHalves`, the first half's scale and offset serve
/// both.
template <bool HasHalves, bool HasOffset>
void add_product(const weight_span &weights, const rounded_span &input, float &sum) {
  const std::int32_t first = dot(weights.levels[0], input.levels[0]);
  const std::int32_t second = dot(weights.levels[1], input.levels[1], HasHalves ? 0 : first);
  float scaled = weights.halves[HasHalves ? 1 : 0].scale * static_cast<float>(second);
  if constexpr (HasHalves)
    scaled += weights.halves[0].scale * static_cast<float>(first);
  sum += scaled * input.facts.step;
  if constexpr (HasOffset && HasHalves) {
    sum += weights.halves[0].offset * input.facts.half_sums[0];
    sum += weights.halves[1].offset * input.facts.half_sums[1];
  } else if constexpr (HasOffset) {
    sum += weights.halves[0].offset * input.facts.sum;
  }
}

} // namespace tandem::ggml::tuned
