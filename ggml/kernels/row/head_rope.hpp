// RoPE for a work-item that has four neighbouring elements of a head.
#pragma once

#include "kernels/rope_angles.hpp"
#include "kernels/row/row_team.hpp"
#include "program/pipeline.hpp"

namespace tandem::ggml::tuned {

/// The four all turn or all stay, and lie in one half of a NeoX head.
class head_rope {
public:
  /// Reads no global memory.
  void prepare(const row_team &team, const pipeline_bundle &bundle, const pipeline &program) {
    const rope_terms &rope = bundle.ropes[program.rope];
    const access &positions = bundle.accesses[program.positions];
    const std::uint32_t column = 4 * team.member();
    const std::uint32_t place = column - 2 * rope.skipped_pairs; // wraps around before the first
    m_turns = place < 2 * rope.rotated_pairs;
    const bool is_second = place >= rope.rotated_pairs;
    const auto half = static_cast<std::int32_t>(rope.rotated_pairs / 4);
    m_partner = is_second ? -half : half;
    m_splits = rope.split_halves;
    m_own_positions = reinterpret_cast<const std::int32_t *>(team.address(positions));
    const std::uint32_t first = !m_turns   ? 0
                                : m_splits ? place - (is_second ? rope.rotated_pairs : 0)
                                           : place / 2;
    if (program.frequency_factors != no_operand) {
      const access &factors = bundle.accesses[program.frequency_factors];
      m_factors = reinterpret_cast<const float *>(factors.data) + product(first, factors.stride[0]);
      m_factor_stride = factors.stride[0];
    }
    std::uint32_t exponents[4];
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      exponents[i] = first + pair_of(i);
    if (rope.choice != position_choice::single) {
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i) {
        const pair_role role =
            role_of(rope.choice, rope.sections, static_cast<std::int32_t>(exponents[i]));
        exponents[i] = role.exponent;
        m_positions[i] = role.position * positions.stride[0];
      }
    }
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      m_turns_by[i] = {rope_pair(rope, first + pair_of(i), exponents[i], 1).frequency(), 1};
  }

  void load() {
#pragma unroll
    for (std::int32_t &position : m_positions)
      position = m_own_positions[position];
    if (m_factors != nullptr) {
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i)
        m_turns_by[i].sine = m_factors[product(pair_of(i), m_factor_stride)];
    }
  }

  /// After `load`.
  void find_angles(float magnitude) {
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i) {
      const auto [frequency, divisor] = m_turns_by[i];
      m_turns_by[i] = rope_pair::turn_by(
          static_cast<float>(m_positions[i]) * frequency * sycl::native::recip(divisor), magnitude);
    }
  }

  /// `exchange` is this work-item's place in local memory.
  void apply(const row_team &team, float4 *exchange, float4 &values) const {
    float4 partners{{-values.at[1], values.at[0], -values.at[3], values.at[2]}};
    if (m_splits) {
      team.synchronise();
      *exchange = values;
      team.synchronise();
      partners = exchange[m_turns ? m_partner : 0];
#pragma unroll
      for (float &each : partners.at)
        each = m_partner > 0 ? -each : each;
    }
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      if (m_turns)
        values.at[i] = values.at[i] * m_turns_by[i].cosine + partners.at[i] * m_turns_by[i].sine;
  }

private:
  [[nodiscard]] std::uint32_t pair_of(std::uint32_t element) const {
    return m_splits ? element : element / 2;
  }

  plane_turn m_turns_by[4] = {}; // until `find_angles`, the frequencies and their divisors
  const std::int32_t *m_own_positions = nullptr;
  const float *m_factors = nullptr;
  std::int32_t m_factor_stride = 0;
  std::int32_t m_positions[4] = {}; // until `load`, their places
  std::int32_t m_partner = 0;
  bool m_turns = false;
  bool m_splits = false;
};

} // namespace tandem::ggml::tuned
