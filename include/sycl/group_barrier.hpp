#pragma once

#include <sycl/detail/lane_sets.hpp>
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

/// The base of sub_group_part.
struct part_of_sub_group {};
template <typename T>
inline constexpr bool is_made_of_lanes = is_sub_group<T> || std::is_base_of_v<part_of_sub_group, T>;

inline all_lanes lanes_of(sub_group) noexcept { return {}; }
template <typename Part> auto lanes_of(const Part &part) noexcept { return part.m_lanes; }

} // namespace detail

/// Waits for the whole group. A `fence_scope` wider than the group also orders memory that widely.
template <typename Group, detail::require_group<Group> = 0>
void group_barrier(Group g, memory_scope fence_scope = Group::fence_scope) noexcept {
  const bool wider = fence_scope > Group::fence_scope;
  if (wider)
    atomic_fence(memory_order::release, fence_scope);
  if constexpr (detail::is_made_of_lanes<Group>)
    detail::lanes_of(g).meet();
  else
    __tandem_group_barrier();
  if (wider)
    atomic_fence(memory_order::acquire, fence_scope);
}

} // namespace sycl
