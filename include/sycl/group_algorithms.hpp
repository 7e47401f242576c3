// Reductions and scans of one value from each member of a group. They take any device-copyable
// type and any associative operation, and combine values in the order of the local ids.
#pragma once

#include <sycl/group_functions.hpp>

namespace sycl {

template <typename Group, typename T, typename BinaryOperation, detail::require_group<Group> = 0>
T reduce_over_group(Group g, T x, BinaryOperation binary_op) {
  return detail::reduce_members(g, x, detail::member_count(g), binary_op);
}

template <typename Group, typename V, typename T, typename BinaryOperation,
          detail::require_group<Group> = 0>
T reduce_over_group(Group g, V x, T init, BinaryOperation binary_op) {
  return static_cast<T>(binary_op(init, sycl::reduce_over_group(g, static_cast<T>(x), binary_op)));
}

template <typename Group, typename T, typename BinaryOperation, detail::require_group<Group> = 0>
T inclusive_scan_over_group(Group g, T x, BinaryOperation binary_op) {
  return detail::scan_members(g, x, detail::member_count(g), binary_op).inclusive;
}

template <typename Group, typename V, typename BinaryOperation, typename T,
          detail::require_group<Group> = 0>
T inclusive_scan_over_group(Group g, V x, BinaryOperation binary_op, T init) {
  return static_cast<T>(
      binary_op(init, sycl::inclusive_scan_over_group(g, static_cast<T>(x), binary_op)));
}

template <typename Group, typename T, typename BinaryOperation, detail::require_group<Group> = 0>
T exclusive_scan_over_group(Group g, T x, BinaryOperation binary_op) {
  static_assert(has_known_identity_v<BinaryOperation, T>,
                "this operation has no known identity: pass an initial value");
  const T before = detail::scan_members(g, x, detail::member_count(g), binary_op).exclusive;
  return g.leader() ? T(known_identity_v<BinaryOperation, T>) : before;
}

template <typename Group, typename V, typename T, typename BinaryOperation,
          detail::require_group<Group> = 0>
T exclusive_scan_over_group(Group g, V x, T init, BinaryOperation binary_op) {
  const T before =
      detail::scan_members(g, static_cast<T>(x), detail::member_count(g), binary_op).exclusive;
  return g.leader() ? init : static_cast<T>(binary_op(init, before));
}

} // namespace sycl
