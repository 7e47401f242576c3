// The work-items that run a program on one row.
#pragma once

#include "program/program.hpp"
#include "tile/group_tools.hpp"

#include <bit>

namespace tandem::ggml::tuned {

/// The one among a bundle's programs that this group runs.
template <class Bundle> const auto &program_of(const Bundle &bundle, sycl::nd_item<1> item) {
  const auto group = static_cast<std::uint32_t>(item.get_group(0));
  std::uint32_t index = 0;
#pragma unroll
  for (std::uint32_t i = 1; i < Bundle::max_programs; ++i)
    index += static_cast<std::uint32_t>(i < bundle.program_count &&
                                        group >= bundle.programs[i].first_group);
  return bundle.programs[index];
}

/// No stride is negative.
inline std::uint64_t product(std::uint32_t count, std::int32_t stride) {
  return std::uint64_t{count} * static_cast<std::uint32_t>(stride);
}

/// Most rows need no division.
inline std::uint32_t quotient(std::uint32_t number, std::uint32_t divisor) {
  if (divisor == 1 || number < divisor)
    return divisor == 1 ? number : 0;
  return number / divisor;
}

/// What a norm multiplies by, for this sum of squares.
inline float norm_scale(opcode norm, float squares, float count, float epsilon) {
  if (norm == opcode::l2_norm)
    return sycl::fmin(sycl::native::rsqrt(squares), sycl::native::recip(epsilon));
  return sycl::native::rsqrt(squares * sycl::native::recip(count) + epsilon);
}

/// A work-item owns every `size`th float4 of the row. All the teams of a group take the same
/// branches.
class row_team {
public:
  /// The tasks are cut into so many `strands`, which take turns.
  row_team(sycl::nd_item<1> item, const row_shape &program, std::uint8_t *local,
           std::uint32_t strands = 1)
      : m_item(item), m_size(1U << program.team_bits), m_pitch(program.pitch),
        m_exchange(reinterpret_cast<float *>(local)) {
    const auto id = static_cast<std::uint32_t>(item.get_local_id(0));
    const auto group = static_cast<std::uint32_t>(item.get_group(0));
    const std::uint32_t team = id >> program.team_bits;
    m_member = id & (m_size - 1);
    // Spare teams repeat the last task without storing it.
    const std::uint32_t wanted =
        (group - program.first_group) * (row_group_size >> program.team_bits) + team;
    m_is_spare = wanted >= program.tasks;
    const std::uint32_t own = m_is_spare ? program.tasks - 1 : wanted;
    const std::uint32_t task = own % strands * (program.tasks / strands) + own / strands;
    const std::uint32_t row = quotient(task, program.chunks),
                        plane = quotient(row, program.extent[0]);
    m_first_column = (task - row * program.chunks) * m_pitch;
    m_row[2] = quotient(plane, program.extent[1]);
    m_row[1] = plane - m_row[2] * program.extent[1];
    m_row[0] = (row - plane * program.extent[0]) * program.run;
  }

  void go_to_next_row() { ++m_row[0]; }

  [[nodiscard]] std::uint32_t member() const { return m_member; }
  [[nodiscard]] std::uint32_t size() const { return m_size; }
  [[nodiscard]] bool is_spare() const { return m_is_spare; }
  /// Zero for an axis that does not exist.
  [[nodiscard]] std::uint32_t coordinate(std::uint32_t axis) const {
    return (axis == 1 ? m_row[0] : 0) + (axis == 2 ? m_row[1] : 0) + (axis == 3 ? m_row[2] : 0);
  }

  /// How many of a row's elements are this team's.
  [[nodiscard]] std::uint32_t share_of(std::uint32_t length) const {
    return std::min(length - m_first_column, m_pitch);
  }

  /// Of this team's first element, some `steps` further on.
  [[nodiscard]] std::uint8_t *address(const access &memory, std::uint32_t steps = 0) const {
    std::uint64_t blocks = product(steps, memory.step) + product(m_first_column, memory.stride[0]);
#pragma unroll
    for (int axis = 0; axis < 3; ++axis)
      blocks += product(m_row[axis], memory.stride[axis + 1]);
    return memory.data + blocks * memory.block_bytes;
  }

  [[nodiscard]] const std::int32_t &index_of(const access &memory) const {
    std::uint64_t words = 0;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis)
      words += product(m_row[axis], memory.index_stride[axis]);
    return memory.indices[words];
  }

  /// That of the member whose number differs in these bits, within the sub-group.
  template <class Value> [[nodiscard]] Value swapped(Value value, std::uint32_t bits) const {
    return sycl::permute_group_by_xor(m_item.get_sub_group(), value, bits);
  }

  void synchronise() const {
    if (m_size <= lanes)
      sycl::group_barrier(m_item.get_sub_group());
    else
      sycl::group_barrier(m_item.get_group());
  }

  float reduce(float value, bool takes_maximum) {
    const auto join = [&](float a, float b) { return takes_maximum ? sycl::fmax(a, b) : a + b; };
#pragma unroll
    for (std::uint32_t bit = 1; bit < lanes; bit *= 2) {
      const float other = sycl::permute_group_by_xor(m_item.get_sub_group(), value, bit);
      value = bit < m_size ? join(value, other) : value;
    }
    if (m_size <= lanes)
      return value;
    // Two buffers take turns, so one barrier is enough.
    m_turn ^= sub_groups;
    const auto id = static_cast<std::uint32_t>(m_item.get_local_id(0));
    if (id % lanes == 0)
      m_exchange[m_turn + id / lanes] = value;
    sycl::group_barrier(m_item.get_group());
    const std::uint32_t first = (id - m_member) / lanes, count = m_size / lanes;
    float parts[sub_groups];
#pragma unroll
    for (std::uint32_t i = 0; i < sub_groups; ++i) {
      const float part = reinterpret_cast<const float4 *>(m_exchange + m_turn)[i / 4].at[i % 4];
      parts[i] = i - first < count ? part : takes_maximum ? value : 0;
    }
#pragma unroll
    for (std::uint32_t i = sub_groups - 1; i > 0; --i)
      parts[i - std::bit_floor(i)] = join(parts[i - std::bit_floor(i)], parts[i]);
    value = parts[0];
    return value;
  }

private:
  static constexpr std::uint32_t sub_groups = row_group_size / lanes;

  sycl::nd_item<1> m_item;
  std::uint32_t m_size;
  std::uint32_t m_pitch;
  float *m_exchange;
  std::uint32_t m_member;
  std::uint32_t m_row[3];
  std::uint32_t m_first_column;
  std::uint32_t m_turn = 0;
  bool m_is_spare;
};

} // namespace tandem::ggml::tuned
