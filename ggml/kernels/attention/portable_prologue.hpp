// Runs a head prologue with sub-groups of any size.
#pragma once

#include "kernels/rope_angles.hpp"
#include "program/head_prologue.hpp"
#include "tile/group_tools.hpp"
#include "tile/vec.hpp"

namespace tandem::ggml::tuned {

/// Whole sub-groups, `count` work-items in all, share one head. Each takes pairs of its elements.
class head_run {
public:
  static constexpr std::uint32_t size_multiple = 32;

  head_run(const head_prologue &prologue, head_prologue::part part, std::uint32_t head,
           std::uint32_t size)
      : m_prologue(prologue), m_own(prologue.parts[part]),
        m_source(m_own.source + head * std::int64_t{m_own.head_stride}), m_size(size) {}

  /// Stores nothing if `result` is null.
  template <class Element>
  void run(sycl::sub_group lanes, std::uint32_t id, std::uint32_t count, Element *result) const {
    const float scale = m_own.scale * (m_own.norms ? norm(lanes, id) : 1);
    const std::uint32_t rotated = m_own.rotates ? m_prologue.rope.rotated_pairs : 0;
#pragma nounroll
    for (std::uint32_t pair = id; pair < m_size / 2; pair += count) {
      const std::uint32_t first = pair < rotated ? pair : 2 * pair;
      const std::uint32_t second = first + (pair < rotated ? rotated : 1);
      float x = weighted(first) * scale, y = weighted(second) * scale;
      if (pair < rotated)
        turn_of(pair).apply(x, y);
      if (result != nullptr) {
        result[first] = x;
        result[second] = y;
      }
    }
  }

private:
  [[nodiscard]] float weighted(std::uint32_t i) const {
    return m_source[i] * (m_own.weight != nullptr ? m_own.weight[i] : 1);
  }

  /// Every eight lanes work it out, which needs no barrier.
  [[nodiscard]] float norm(sycl::sub_group lanes, std::uint32_t id) const {
    float squares = 0;
    for (std::uint32_t first = 0; first < m_size; first += size_multiple)
      for (const float value : reinterpret_cast<const float4 *>(m_source + first)[id % 8].at)
        squares += value * value;
    squares = across_lanes<1, 8>(lanes, squares, sycl::plus<float>());
    return sycl::native::rsqrt(squares * sycl::native::recip(static_cast<float>(m_size)) +
                               m_own.epsilon);
  }

  [[nodiscard]] plane_turn turn_of(std::uint32_t pair) const {
    const rope_terms &rope = m_prologue.rope;
    const pair_role role = role_of(rope.choice, rope.sections, static_cast<std::int32_t>(pair));
    const std::int32_t position =
        m_prologue.positions[std::int64_t{role.position} * m_prologue.position_stride];
    const float *const factors = m_prologue.frequency_factors;
    return rope_pair(rope, pair, role.exponent, factors != nullptr ? factors[pair] : 1)
        .at(static_cast<float>(position));
  }

  const head_prologue &m_prologue;
  const head_program &m_own;
  const float *m_source;
  std::uint32_t m_size;
};

} // namespace tandem::ggml::tuned
