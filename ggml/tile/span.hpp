// The unit of an integer dot product: 32 consecutive weights or activations, as signed bytes.
#pragma once

#include "format/block.hpp"
#include "tile/vec.hpp"

#include <sycl/ext/tandem/packed.hpp>
#include <sycl/ext/tandem/read_only.hpp>

namespace tandem::ggml::tuned {

inline constexpr std::uint32_t span_length = 32;
inline constexpr std::uint32_t span_octets = span_length / 8;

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

  /// From global memory that stays as it is.
  [[nodiscard]] rounded_span load(std::uint32_t span) const {
    return load_with(
        span, [](const half_span *piece) { return sycl::ext::tandem::load_read_only(piece); });
  }
  [[nodiscard]] rounded_span load_local(std::uint32_t span) const {
    return load_with(span, [](const half_span *piece) { return *piece; });
  }

  /// To the next token.
  void advance() { m_first += m_spans * planes; }

  void store(std::uint32_t octet, const vec<std::uint32_t, 2> &levels) const {
    half_span *const place = m_first + (octet / 4 + octet / 2 % 2 * m_spans);
    __builtin_memcpy(__builtin_assume_aligned(place->at + octet % 2 * 2, sizeof levels), &levels,
                     sizeof levels);
  }
  void store(std::uint32_t span, const rounded_span::summary &facts) const {
    m_first[span + 2 * m_spans] = __builtin_bit_cast(half_span, facts);
  }

private:
  static constexpr std::uint32_t planes = sizeof(rounded_span) / sizeof(half_span);

  template <class Load> rounded_span load_with(std::uint32_t span, Load load) const {
    const auto plane = [&](std::uint32_t i) { return load(m_first + (span + i * m_spans)); };
    return {{plane(0), plane(1)}, __builtin_bit_cast(rounded_span::summary, plane(2))};
  }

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
