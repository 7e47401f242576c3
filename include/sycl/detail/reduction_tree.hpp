// How the work-groups of one launch bring their partial results together.
//
// Each group leaves its total in the launch's scratch memory. Consecutive groups form a segment,
// and whichever of them ends last joins the segment's totals; the last segment to end joins those.
// No group waits for another, and the order of the operands never depends on timing.
#pragma once

#include <sycl/group.hpp>
#include <sycl/group_algorithms.hpp>
#include <sycl/reducer.hpp>
#include <tandem/abi/builtins.h>

#include <cstdint>

namespace sycl::detail {

/// The zeroed start of the scratch memory: a counter for each segment, and one for the root.
inline constexpr std::uint64_t counter_bytes = 256;
inline constexpr std::uint64_t max_segments = counter_bytes / sizeof(std::uint32_t) - 1;

/// A segment holds two to this power of groups.
inline std::uint32_t segment_shift_for(std::uint64_t groups) {
  std::uint32_t shift = 11;
  while ((groups - 1) >> shift >= max_segments)
    ++shift;
  return shift;
}

/// What `sycl::reduction` returns.
template <class T, class Operation, int Dimensions, std::size_t Extent, bool HasIdentity>
struct reduction_variable {
  using reducer_type = reducer<T, Operation, Dimensions, Extent, HasIdentity>;
  using partial = typename combiner<T, Operation, HasIdentity>::partial;

  T *target;
  combiner<T, Operation, HasIdentity> join;
  bool ignores_old_value;
  std::uint64_t scratch_offset = 0;

  /// Takes room for `slots` totals at the end of the scratch memory.
  reduction_variable placed(std::uint64_t &scratch_bytes, std::uint64_t slots) const {
    const std::uint64_t offset = (scratch_bytes + 255) / 256 * 256;
    scratch_bytes = offset + slots * Extent * sizeof(partial);
    return {target, join, ignores_old_value, offset};
  }

  template <class Group> void join_group(const Group &members, reducer_type &mine) const {
    for (std::size_t index = 0; index < Extent; ++index)
      partial_of(mine, index) = reduce_over_group(members, partial_of(mine, index), join);
  }

  void store_total(reducer_type &mine, std::uint64_t slot) const {
    for (std::size_t index = 0; index < Extent; ++index)
      totals()[slot * Extent + index] = partial_of(mine, index);
  }

  /// Starts afresh with this work-item's share of the slots [first, end).
  template <class Group>
  void load_totals(const Group &members, reducer_type &mine, std::uint64_t first,
                   std::uint64_t end) const {
    for (std::size_t index = 0; index < Extent; ++index) {
      partial sum = join.empty;
      for (std::uint64_t slot = first + members.get_local_linear_id(); slot < end;
           slot += members.get_local_linear_range())
        sum = join(sum, totals()[slot * Extent + index]);
      partial_of(mine, index) = sum;
    }
  }

  void store_result(reducer_type &mine) const {
    for (std::size_t index = 0; index < Extent; ++index) {
      const partial &sum = partial_of(mine, index);
      join.store(ignores_old_value ? sum : join(static_cast<partial>(target[index]), sum),
                 target[index]);
    }
  }

  partial *totals() const {
    return reinterpret_cast<partial *>(static_cast<char *>(__tandem_launch_scratch()) +
                                       scratch_offset);
  }
};

/// Whether this group is the last of `expected` to come. If so it sees what the leaders of the
/// others wrote before they came, and the counter is zero again.
template <class Group>
bool arrives_last(const Group &members, std::uint64_t counter_index, std::uint64_t expected) {
  std::uint32_t *counter = static_cast<std::uint32_t *>(__tandem_launch_scratch()) + counter_index;
  std::uint32_t last = 0;
  if (members.leader()) {
    last = __tandem_atomic(TANDEM_ATOMIC_ADD, TANDEM_ATOMIC_U32, counter, 1, TANDEM_ORDER_ACQ_REL,
                           TANDEM_SCOPE_DEVICE) == expected - 1;
    if (last)
      *counter = 0;
  }
  if (!group_broadcast(members, last))
    return false;
  __tandem_fence(TANDEM_ORDER_ACQUIRE, TANDEM_SCOPE_DEVICE);
  return true;
}

template <class Variable> struct reduction_part {
  const Variable &variable;
  typename Variable::reducer_type &mine;
};

/// Every work-item of the launch calls this once, after its last contribution.
template <class Group, class... Variables>
void finish_reductions(const Group &members, std::uint32_t segment_shift,
                       reduction_part<Variables>... parts) {
  std::uint64_t peers = members.get_group_linear_range();
  std::uint64_t place = members.get_group_linear_id();
  std::uint64_t first_slot = 0;
  for (;;) {
    (parts.variable.join_group(members, parts.mine), ...);
    if (peers == 1)
      break;
    if (members.leader())
      (parts.variable.store_total(parts.mine, first_slot + place), ...);

    const std::uint64_t segments = ((peers - 1) >> segment_shift) + 1;
    const std::uint64_t segment = place >> segment_shift;
    const std::uint64_t first = segment << segment_shift;
    const std::uint64_t end = segment + 1 == segments ? peers : (segment + 1) << segment_shift;
    if (!arrives_last(members, segments == 1 ? max_segments : segment, end - first))
      return;
    (parts.variable.load_totals(members, parts.mine, first_slot + first, first_slot + end), ...);
    first_slot += peers;
    peers = segments;
    place = segment;
  }
  if (members.leader())
    (parts.variable.store_result(parts.mine), ...);
}

} // namespace sycl::detail
