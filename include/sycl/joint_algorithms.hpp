// Algorithms in which a group works through one range of memory. They start with a barrier, and
// scans end with one, so the group may write the input just before and read the output just after.
#pragma once

#include <sycl/group_algorithms.hpp>

namespace sycl {
namespace detail {

template <typename Pointer> using pointee = std::decay_t<decltype(*std::declval<Pointer>())>;

/// With one lane the members run in turn anyway, and the leader alone needs the fewest barriers.
inline bool leader_works_alone() noexcept { return __tandem_sub_group_width() == 1; }

template <typename Group, typename Function> auto broadcast_from_leader(Group g, Function compute) {
  if constexpr (is_made_of_lanes<Group>) {
    return compute();
  } else {
    group_barrier(g);
    const group_exchange<decltype(compute())> exchange(0, 1);
    if (g.leader())
      exchange.publish(0, compute());
    group_barrier(g);
    const auto result = exchange.published(0);
    exchange.finish();
    return result;
  }
}

/// Reduces a range that is not empty. The operation must commute.
template <typename T, typename Group, typename Pointer, typename Operation>
T reduce_range(Group g, Pointer first, size_t length, Operation operation) {
  const auto reduce_every = [&](size_t stride, size_t start) {
    T partial = static_cast<T>(first[start]);
    for (size_t i = start + stride; i < length; i += stride)
      partial = static_cast<T>(operation(partial, static_cast<T>(first[i])));
    return partial;
  };
  if (leader_works_alone())
    return broadcast_from_leader(g, [&] { return reduce_every(1, 0); });
  group_barrier(g);
  const uint32_t members = member_count(g);
  const size_t member = g.get_local_linear_id();
  return reduce_members(g, reduce_every(members, member < length ? member : 0),
                        length < members ? uint32_t(length) : members, operation);
}

template <bool Inclusive, typename In, typename Out, typename T, typename Operation>
void scan_alone(In first, size_t length, Out result, T running, Operation operation) {
  for (size_t i = 0; i < length; ++i) {
    const T next = static_cast<T>(operation(running, static_cast<T>(first[i])));
    result[i] = Inclusive ? next : running;
    running = next;
  }
}

template <bool Inclusive, typename Group, typename In, typename Out, typename T, typename Operation>
void scan_together(Group g, In first, size_t length, Out result, T carry, Operation operation) {
  const uint32_t members = member_count(g);
  const size_t member = g.get_local_linear_id();
  for (size_t start = 0; start < length; start += members) {
    const uint32_t count = length - start < members ? uint32_t(length - start) : members;
    const T value = member < count ? static_cast<T>(first[start + member]) : carry;
    const scan_result<T> scan = scan_members(g, value, count, operation);
    if (!Inclusive && member == 0)
      result[start] = carry;
    else if (member < count)
      result[start + member] =
          static_cast<T>(operation(carry, Inclusive ? scan.inclusive : scan.exclusive));
    carry = static_cast<T>(operation(carry, scan.total));
  }
}

/// The caller has passed a barrier. The output may be the input.
template <bool Inclusive, typename Group, typename In, typename Out, typename T, typename Operation>
Out scan_range(Group g, In first, In last, Out result, T init, Operation operation) {
  const auto length = static_cast<size_t>(last - first);
  if (!leader_works_alone())
    scan_together<Inclusive>(g, first, length, result, init, operation);
  else if (g.leader())
    scan_alone<Inclusive>(first, length, result, init, operation);
  group_barrier(g);
  return result + (last - first);
}

} // namespace detail

template <typename Group, typename Ptr, typename Predicate, detail::require_group<Group> = 0>
bool joint_any_of(Group g, Ptr first, Ptr last, Predicate pred) {
  const auto search_every = [&](size_t stride, size_t start) {
    for (size_t i = start; i < static_cast<size_t>(last - first); i += stride)
      if (pred(first[i]))
        return true;
    return false;
  };
  if (detail::leader_works_alone())
    return detail::broadcast_from_leader(g, [&] { return search_every(1, 0); });
  group_barrier(g);
  return sycl::any_of_group(g, search_every(g.get_local_linear_range(), g.get_local_linear_id()));
}
template <typename Group, typename Ptr, typename Predicate, detail::require_group<Group> = 0>
bool joint_all_of(Group g, Ptr first, Ptr last, Predicate pred) {
  return !sycl::joint_any_of(g, first, last, [&](auto &&x) { return !pred(x); });
}
template <typename Group, typename Ptr, typename Predicate, detail::require_group<Group> = 0>
bool joint_none_of(Group g, Ptr first, Ptr last, Predicate pred) {
  return !sycl::joint_any_of(g, first, last, pred);
}

/// An empty range gives the operation's identity or, if none is known, a value of zero bits.
template <typename Group, typename Ptr, typename BinaryOperation, detail::require_group<Group> = 0>
detail::pointee<Ptr> joint_reduce(Group g, Ptr first, Ptr last, BinaryOperation binary_op) {
  using T = detail::pointee<Ptr>;
  if (first != last)
    return detail::reduce_range<T>(g, first, static_cast<size_t>(last - first), binary_op);
  if constexpr (has_known_identity_v<BinaryOperation, T>) {
    return known_identity_v<BinaryOperation, T>;
  } else {
    const unsigned char zeros[sizeof(T)] = {};
    return __builtin_bit_cast(T, zeros);
  }
}

template <typename Group, typename Ptr, typename T, typename BinaryOperation,
          detail::require_group<Group> = 0>
T joint_reduce(Group g, Ptr first, Ptr last, T init, BinaryOperation binary_op) {
  if (first == last)
    return init;
  return static_cast<T>(binary_op(
      init, detail::reduce_range<T>(g, first, static_cast<size_t>(last - first), binary_op)));
}

template <typename Group, typename InPtr, typename OutPtr, typename T, typename BinaryOperation,
          detail::require_group<Group> = 0>
OutPtr joint_exclusive_scan(Group g, InPtr first, InPtr last, OutPtr result, T init,
                            BinaryOperation binary_op) {
  group_barrier(g);
  return detail::scan_range<false>(g, first, last, result, init, binary_op);
}

template <typename Group, typename InPtr, typename OutPtr, typename BinaryOperation,
          detail::require_group<Group> = 0>
OutPtr joint_exclusive_scan(Group g, InPtr first, InPtr last, OutPtr result,
                            BinaryOperation binary_op) {
  using T = detail::pointee<OutPtr>;
  static_assert(has_known_identity_v<BinaryOperation, T>,
                "this operation has no known identity: pass an initial value");
  return sycl::joint_exclusive_scan(g, first, last, result, known_identity_v<BinaryOperation, T>,
                                    binary_op);
}

template <typename Group, typename InPtr, typename OutPtr, typename BinaryOperation, typename T,
          detail::require_group<Group> = 0>
OutPtr joint_inclusive_scan(Group g, InPtr first, InPtr last, OutPtr result,
                            BinaryOperation binary_op, T init) {
  group_barrier(g);
  return detail::scan_range<true>(g, first, last, result, init, binary_op);
}

template <typename Group, typename InPtr, typename OutPtr, typename BinaryOperation,
          detail::require_group<Group> = 0>
OutPtr joint_inclusive_scan(Group g, InPtr first, InPtr last, OutPtr result,
                            BinaryOperation binary_op) {
  if (first == last)
    return result;
  group_barrier(g);
  // The first element starts the scan of the rest. In place it is already there, and others read
  // it.
  const auto head = static_cast<detail::pointee<OutPtr>>(*first);
  if (g.leader() && static_cast<const void *>(&*result) != static_cast<const void *>(&*first))
    *result = head;
  return detail::scan_range<true>(g, first + 1, last, result + 1, head, binary_op);
}

} // namespace sycl
