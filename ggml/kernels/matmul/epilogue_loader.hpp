// Reads the operands of an epilogue, four rows at a time.
#pragma once

#include "kernels/matmul/run_epilogue.hpp"
#include <sycl/ext/tandem/async_copy.hpp>

namespace tandem::ggml::tuned {

using row_sums = paired_rows<4>;

/// The first or the second four rows of a block pair's row blocks, for any number of tokens.
class epilogue_loader {
public:
  epilogue_loader(const matmul_part &part, const epilogue_rope &rope, std::uint32_t block_pair,
                  std::uint32_t half)
      : m_work(part.finish), m_summary(part.summary), m_rope(rope),
        m_upper_row(part.upper_row_block(block_pair) * row_block_size + 4 * half),
        m_lower_row(m_upper_row + m_summary.lower_distance) {}

  [[nodiscard]] epilogue_operands<4> operands_of(std::uint32_t token, std::uint32_t expert) {
    epilogue_operands<4> found = constants();
    if (has_row_residual())
      found.residual = row_sums::at(residual_of(token), row_distance());
    if (found.is_plain) [[likely]] {
      find_plain_place(found, token);
    } else {
      find_frequencies();
      load_place(found, token);
      load_terms(found, token, expert);
    }
    return found;
  }

  // For many tokens, the operands come in parts.

  [[nodiscard]] epilogue_operands<4> constants() const {
    return {m_summary.constants, {}, row_sums::all(1), {}, nullptr, m_summary.lower_distance};
  }

  [[nodiscard]] bool has_row_residual() const { return m_summary.row_residual != nullptr; }
  /// Of the upper rows.
  [[nodiscard]] const float *residual_of(std::uint32_t token) const {
    return m_summary.row_residual + std::int64_t{m_summary.residual_stride} * token + m_upper_row;
  }
  [[nodiscard]] std::uint32_t row_distance() const { return m_summary.lower_distance; }

  /// Starts to bring what `load_place` reads into the nearest cache, by way of two spare words.
  void warm_cache(std::uint32_t token, float *local) const {
    if (m_work.destination_rows != nullptr)
      ext::start_word_copy(local,
                           m_work.destination_rows + std::int64_t{m_work.index_stride} * token);
    if (m_summary.constants.has_rope)
      ext::start_word_copy(local + 1, m_rope.positions + token);
  }

  /// All that a plain epilogue needs besides its residual.
  void find_plain_place(epilogue_operands<4> &found, std::uint32_t token) const {
    found.destination =
        m_summary.destination + m_upper_row * sizeof(float) + token * m_summary.row_bytes;
  }

  /// Once, before `load_place`. No branch comes between its loads.
  void find_frequencies() {
    if (!m_summary.constants.has_rope)
      return;
    const rope_terms &terms = m_rope.terms;
    const std::uint32_t upper = m_upper_row % terms.head_size,
                        lower = m_lower_row % terms.head_size;
    std::uint32_t pairs[4];
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      pairs[i] = terms.split_halves ? upper + i : (i < 2 ? upper : lower) / 2 + i % 2;
    float divisors[4] = {1, 1, 1, 1};
    if (m_rope.frequency_factors != nullptr) {
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i)
        divisors[i] = m_rope.frequency_factors[std::min(pairs[i], terms.rotated_pairs - 1)];
    }
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i) {
      const rope_pair own(terms, pairs[i], pairs[i], divisors[i]);
      m_pairs[i] = pairs[i] < terms.rotated_pairs ? own : rope_pair{};
    }
  }

  /// Unless `has_varying_terms`, tokens of one expert share them.
  void load_terms(epilogue_operands<4> &found, std::uint32_t token, std::uint32_t expert) const {
    if (!m_summary.has_terms)
      return;
    found.bias = read(m_work.bias, token, expert, 0);
    if (m_work.is_gated)
      found.bias.lower = read(m_work.gate_bias, token, expert, 0).upper;
    if (m_summary.row_residual == nullptr)
      found.residual = read(m_work.residual, token, expert, 0);
    if (m_summary.constants.has_rope)
      return;
    found.factor = read(m_work.factor, token, expert, 1);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      found.factor.upper.at[i] *= m_work.late_scale;
      found.factor.lower.at[i] *= m_work.late_scale;
    }
  }

  [[nodiscard]] bool has_varying_terms() const { return m_summary.has_varying_terms; }

  void load_place(epilogue_operands<4> &found, std::uint32_t token) const {
    std::uint32_t row = token;
    if (m_work.destination_rows != nullptr)
      row = m_work.destination_rows[std::int64_t{m_work.index_stride} * token];
    if (m_summary.constants.has_rope) {
      const auto position = static_cast<float>(m_rope.positions[token]);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const plane_turn turn = m_pairs[i].at(position);
        found.factor.upper.at[i] = turn.cosine * m_work.late_scale;
        found.factor.lower.at[i] = turn.sine * m_work.late_scale;
      }
    }
    found.destination = m_summary.place_of(m_upper_row, row);
  }

private:
  [[nodiscard]] row_sums read(const epilogue_operand &operand, std::uint32_t token,
                              std::uint32_t expert, float if_absent) const {
    if (operand.data == nullptr)
      return row_sums::all(if_absent);
    if (operand.is_per_expert && expert == no_expert)
      return row_sums::all(0);
    const float *const values = operand.of(token, expert);
    return operand.is_scalar ? row_sums::all(*values) : rows_at(values);
  }

  [[nodiscard]] row_sums rows_at(const float *values) const {
    return {*reinterpret_cast<const float4 *>(values + m_upper_row),
            *reinterpret_cast<const float4 *>(values + m_lower_row)};
  }

  const epilogue &m_work;
  const epilogue_summary &m_summary;
  const epilogue_rope &m_rope;
  std::uint32_t m_upper_row;
  std::uint32_t m_lower_row;
  rope_pair m_pairs[4];
};

} // namespace tandem::ggml::tuned
