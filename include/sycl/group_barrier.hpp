#pragma once

#include <sycl/group.hpp>
#include <sycl/sub_group.hpp>

namespace sycl {

template <typename T> struct is_group : std::false_type {};
template <int Dimensions> struct is_group<group<Dimensions>> : std::true_type {};
template <> struct is_group<sub_group> : std::true_type {};
template <typename T> inline constexpr bool is_group_v = is_group<T>::value;

namespace detail {

template <typename T> using require_group = require<is_group_v<std::decay_t<T>>>;
template <typename T> inline constexpr bool is_sub_group = std::is_same_v<T, sub_group>;
template <typename T> inline constexpr bool has_one_member = false;

} // namespace detail

/// Waits for the whole group. A `fence_scope` wider than the group also orders memory that widely.
template <typename Group, detail::require_group<Group> = 0>
void group_barrier(Group, memory_scope fence_scope = Group::fence_scope) noexcept {
  const bool wider = fence_scope > Group::fence_scope;
  if (wider)
    atomic_fence(memory_order::release, fence_scope);
  if constexpr (detail::is_sub_group<Group>)
    __tandem_sub_group_barrier();
  else if constexpr (!detail::has_one_member<Group>)
    __tandem_group_barrier();
  if (wider)
    atomic_fence(memory_order::acquire, fence_scope);
}

} // namespace sycl
