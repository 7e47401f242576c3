// Runs a head prologue, in place of `decode_queries`.
#pragma once

#include "kernels/attention/decode_softmax.hpp"
#include "kernels/rope_angles.hpp"
#include "program/head_prologue.hpp"

namespace tandem::ggml::tuned {

/// A team takes a head of `Size` elements: one of the queries, the key or the value. Every group
/// computes and stores all that it needs, so some store the same.
template <std::uint32_t Size> class decode_prologue {
public:
  using program = head_prologue;

  decode_prologue(const attention_operands &work, const head_prologue &prologue,
                  const attention_rows &rows, std::uint32_t first_row, sycl::nd_item<1> item,
                  std::uint8_t *local)
      : m_prologue(prologue), m_item(item), m_local(local),
        m_team(static_cast<std::uint32_t>(item.get_local_id(0)) / team_size),
        m_member(static_cast<std::uint32_t>(item.get_local_id(0)) % team_size),
        m_own(prologue.parts[is_query() ? head_prologue::queries : 1 + m_team % 2]) {
    const bool is_key = m_team == decode_shape::rows;
    const std::uint32_t row = std::min(first_row + m_team, rows.count() - 1);
    if (m_team < decode_shape::rows + 2 && m_own.source != nullptr)
      m_source = m_own.source + (is_query() ? rows.head_of(row) : rows.key_head()) *
                                    std::int64_t{m_own.head_stride};
    m_result = const_cast<std::uint8_t *>(
        is_query() ? reinterpret_cast<const std::uint8_t *>(rows.query(row))
        : is_key   ? rows.keys()
                   : rows.values());
    m_row_bytes = is_key ? work.keys.position_stride : work.values.position_stride;
    if (is_query() && first_row + m_team >= rows.count())
      m_result = nullptr;
    if (prologue.positions != nullptr && own_pair() < Size / 2)
      find_frequency(prologue.rope);
    ext::compute_now(m_source);
  }

  [[nodiscard]] const std::uint8_t *all() const { return m_local; }
  static constexpr std::uint32_t pitch() { return decode_shape::query_pitch(Size); }

  void load(bool is_real) {
    m_row = ~0U;
    m_loaded = {};
    if (m_position != nullptr && is_real)
      m_loaded.position = *m_position;
    if (m_source == nullptr || !is_real)
      return;
#pragma unroll
    for (std::uint32_t i = 0; i < 2 * chunks; ++i) {
      const std::uint32_t at = place(i / 2, i % 2);
      m_loaded.values[i] = *reinterpret_cast<const float4 *>(m_source + at);
      m_loaded.weights[i] = m_own.weight != nullptr
                                ? *reinterpret_cast<const float4 *>(m_own.weight + at)
                                : float4{{1, 1, 1, 1}};
    }
    if (!is_query())
      m_row = *m_own.row;
  }

  /// A barrier follows.
  void store(bool is_real) {
    if (own_pair() < Size / 2)
      turns_by()[own_pair()] = rope_pair::turn_by(
          static_cast<float>(m_loaded.position) * m_frequency, m_prologue.rope.magnitude);
    float squares[2] = {};
#pragma unroll
    for (std::uint32_t i = 0; i < 8 * chunks; ++i) {
      float &x = m_loaded.values[i / 4].at[i % 4];
      squares[i % 2] += x * x;
      x *= m_loaded.weights[i / 4].at[i % 4];
    }
    const float total = across_lanes<1, team_size>(m_item.get_sub_group(), squares[0] + squares[1],
                                                   sycl::plus<float>());
    const float scale =
        m_own.scale * (m_own.norms ? sycl::native::rsqrt(total / Size + m_own.epsilon) : 1);
    if (is_real)
      sycl::group_barrier(m_item.get_group());
    if (m_team >= decode_shape::rows + 2)
      return;
    const bool writes = is_real && m_result != nullptr && (is_query() || m_row < m_own.row_limit);
    std::uint8_t *const own = m_local + m_team * pitch();
    *reinterpret_cast<std::uint32_t *>(own + 2 * Size) = writes ? m_row : ~0U;
#pragma unroll
    for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) {
      float4 *const pair = m_loaded.values + 2 * chunk;
      const auto angles =
          reinterpret_cast<const vec<plane_turn, 2> *>(turns_by() + first_pair(chunk));
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i) {
        const plane_turn turn = turns(chunk) ? angles[i / 2].at[i % 2] : plane_turn{1, 0};
        plane_turn{turn.cosine * scale, turn.sine * scale}.apply(pair[0].at[i], pair[1].at[i]);
      }
#pragma unroll
      for (std::uint32_t side = 0; side < 2; ++side) {
        const std::uint32_t at = place(chunk, side) / 4;
        const f16x4 packed = to_f16(pair[side]);
        reinterpret_cast<f16x4 *>(own)[at] = packed;
        if (writes && is_query())
          reinterpret_cast<float4 *>(m_result)[at] = pair[side];
        else if (writes)
          reinterpret_cast<f16x4 *>(m_result + m_row * m_row_bytes)[at] = packed;
      }
    }
  }

  /// Puts the new key or value, from `first` on, in its place if it is one of sixteen rows.
  template <std::uint32_t Length>
  void patch(head_prologue::part part, std::uint32_t first, std::uint32_t first_key,
             std::uint8_t *tile) const {
    const std::uint8_t *const own = m_local + (decode_shape::rows + part - 1) * pitch();
    const std::uint32_t row = *reinterpret_cast<const std::uint32_t *>(own + 2 * Size) - first_key;
    if (const std::uint32_t lane = lane_of(m_item); row < decode_shape::keys && lane < Length / 8)
      reinterpret_cast<f16x8 *>(tile + row * row_pitch(Length))[lane] =
          reinterpret_cast<const f16x8 *>(own + 2 * first)[lane];
    sycl::group_barrier(m_item.get_sub_group());
  }

private:
  /// A chunk is four pairs that turn together, or else eight neighbours.
  static constexpr std::uint32_t team_size = std::min(Size / 8, 16U);
  static constexpr std::uint32_t chunks = Size / 8 / team_size;

  [[nodiscard]] bool is_query() const { return m_team < decode_shape::rows; }
  [[nodiscard]] std::uint32_t first_pair(std::uint32_t chunk) const {
    return 4 * (chunk * team_size + m_member);
  }
  [[nodiscard]] bool turns(std::uint32_t chunk) const {
    return m_own.rotates && first_pair(chunk) < m_prologue.rope.rotated_pairs;
  }
  [[nodiscard]] std::uint32_t place(std::uint32_t chunk, std::uint32_t side) const {
    return turns(chunk) ? first_pair(chunk) + side * m_prologue.rope.rotated_pairs
                        : 2 * first_pair(chunk) + 4 * side;
  }

  /// The last work-items each find the angle of a pair, for all heads.
  [[nodiscard]] std::uint32_t own_pair() const {
    return decode_shape::sub_groups * lanes - 1 -
           static_cast<std::uint32_t>(m_item.get_local_id(0));
  }
  [[nodiscard]] plane_turn *turns_by() const {
    return reinterpret_cast<plane_turn *>(m_local + (decode_shape::rows + 2) * pitch());
  }

  /// The frequency factors are weights, which no kernel writes.
  void find_frequency(const rope_terms &rope) {
    const std::uint32_t pair = std::min(own_pair(), rope.rotated_pairs - 1);
    const float *const divisors = m_prologue.frequency_factors;
    const pair_role role = role_of(rope.choice, rope.sections, static_cast<std::int32_t>(pair));
    m_frequency = rope_pair(rope, pair, role.exponent, 1).frequency() *
                  sycl::native::recip(divisors != nullptr ? divisors[pair] : 1);
    m_position = m_prologue.positions + std::int64_t{role.position} * m_prologue.position_stride;
  }

  const head_prologue &m_prologue;
  sycl::nd_item<1> m_item;
  std::uint8_t *m_local;
  std::uint32_t m_team;
  std::uint32_t m_member;
  const head_program &m_own;
  const float *m_source = nullptr;
  std::uint8_t *m_result;
  std::int64_t m_row_bytes;
  const std::int32_t *m_position = nullptr;
  float m_frequency = 0;
  std::uint32_t m_row = 0;
  struct {
    float4 values[2 * chunks], weights[2 * chunks];
    std::int32_t position;
  } m_loaded = {};
};

} // namespace tandem::ggml::tuned
