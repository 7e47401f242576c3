// Broadcasts, votes and shuffles. Every member of the group must reach the same call.
#pragma once

#include <sycl/detail/group_collectives.hpp>

namespace sycl {

template <typename Group, typename T, detail::require_group<Group> = 0>
T group_broadcast(Group g, T x, typename Group::linear_id_type local_linear_id = 0) {
  if constexpr (detail::is_made_of_lanes<Group>) {
    return detail::lanes_of(g).read(x, local_linear_id);
  } else {
    const detail::group_exchange<T> exchange(1, 0);
    if (g.get_local_linear_id() == local_linear_id)
      exchange.post(0, x);
    __tandem_group_barrier();
    const T result = exchange.posted(0);
    __tandem_group_barrier();
    return result;
  }
}

template <typename Group, typename T, detail::require_group<Group> = 0>
T group_broadcast(Group g, T x, typename Group::id_type local_id) {
  const size_t linear = detail::linearize(local_id, g.get_local_range());
  return sycl::group_broadcast(g, x, static_cast<typename Group::linear_id_type>(linear));
}

template <typename Group, detail::require_group<Group> = 0> bool any_of_group(Group g, bool pred) {
  if constexpr (detail::is_sub_group<Group>)
    return __tandem_ballot(pred ? 1 : 0) != 0;
  else if constexpr (detail::is_made_of_lanes<Group>)
    return detail::reduce_members(g, uint32_t(pred), detail::member_count(g), bit_or<uint32_t>()) !=
           0;
  else
    return detail::reduce_partials(uint32_t(__tandem_ballot(pred ? 1 : 0) != 0),
                                   detail::sub_groups_within(detail::member_count(g)),
                                   bit_or<uint32_t>()) != 0;
}
template <typename Group, detail::require_group<Group> = 0> bool all_of_group(Group g, bool pred) {
  return !sycl::any_of_group(g, !pred);
}
template <typename Group, detail::require_group<Group> = 0> bool none_of_group(Group g, bool pred) {
  return !sycl::any_of_group(g, pred);
}

template <typename Group, typename T, typename Predicate, detail::require_group<Group> = 0>
bool any_of_group(Group g, T x, Predicate pred) {
  return sycl::any_of_group(g, static_cast<bool>(pred(x)));
}
template <typename Group, typename T, typename Predicate, detail::require_group<Group> = 0>
bool all_of_group(Group g, T x, Predicate pred) {
  return sycl::all_of_group(g, static_cast<bool>(pred(x)));
}
template <typename Group, typename T, typename Predicate, detail::require_group<Group> = 0>
bool none_of_group(Group g, T x, Predicate pred) {
  return !sycl::any_of_group(g, x, pred);
}

// A work-item whose source lies outside the group gets an unspecified value.

template <typename Group, typename T, detail::require<detail::is_made_of_lanes<Group>> = 0>
T shift_group_left(Group g, T x, typename Group::linear_id_type delta = 1) {
  return detail::lanes_of(g).read(x, g.get_local_linear_id() + delta);
}
template <typename Group, typename T, detail::require<detail::is_made_of_lanes<Group>> = 0>
T shift_group_right(Group g, T x, typename Group::linear_id_type delta = 1) {
  return detail::lanes_of(g).read(x, g.get_local_linear_id() - delta);
}
template <typename Group, typename T, detail::require<detail::is_made_of_lanes<Group>> = 0>
T permute_group_by_xor(Group g, T x, typename Group::linear_id_type mask) {
  return detail::lanes_of(g).read_across(x, mask);
}
template <typename Group, typename T, detail::require<detail::is_made_of_lanes<Group>> = 0>
T select_from_group(Group g, T x, typename Group::id_type remote_local_id) {
  return detail::lanes_of(g).read(x, static_cast<uint32_t>(remote_local_id[0]));
}

} // namespace sycl
