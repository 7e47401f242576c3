// sycl_ext_oneapi_non_uniform_groups: parts of a sub-group that work together while the rest of it
// does something else.
#pragma once

#include <sycl/group_barrier.hpp>

namespace sycl {
namespace detail {

/// The caller's part, which is number `index` of `parts`.
template <typename Lanes> class sub_group_part : public part_of_sub_group {
public:
  using id_type = id<1>;
  using range_type = range<1>;
  using linear_id_type = uint32_t;
  static constexpr int dimensions = 1;
  static constexpr memory_scope fence_scope = memory_scope::sub_group;

  sub_group_part(internal_tag, Lanes lanes, uint32_t index, uint32_t parts) noexcept
      : m_lanes(lanes), m_index(index), m_parts(parts) {}

  id_type get_group_id() const noexcept { return m_index; }
  id_type get_local_id() const noexcept { return m_lanes.own_number(); }
  range_type get_group_range() const noexcept { return m_parts; }
  range_type get_local_range() const noexcept { return m_lanes.count(); }
  linear_id_type get_group_linear_id() const noexcept { return m_index; }
  linear_id_type get_local_linear_id() const noexcept { return m_lanes.own_number(); }
  linear_id_type get_group_linear_range() const noexcept { return m_parts; }
  linear_id_type get_local_linear_range() const noexcept { return m_lanes.count(); }
  bool leader() const noexcept { return m_lanes.own_number() == 0; }

private:
  template <typename Part> friend auto lanes_of(const Part &part) noexcept;

  Lanes m_lanes;
  uint32_t m_index;
  uint32_t m_parts;
};

} // namespace detail

namespace ext::oneapi::experimental {

template <typename ParentGroup>
struct ballot_group : sycl::detail::sub_group_part<sycl::detail::lane_mask> {
  using sub_group_part::sub_group_part;
};

template <size_t PartitionSize, typename ParentGroup>
struct fixed_size_group : sycl::detail::sub_group_part<sycl::detail::lane_run<PartitionSize>> {
  using fixed_size_group::sub_group_part::sub_group_part;
};

template <typename ParentGroup>
struct tangle_group : sycl::detail::sub_group_part<sycl::detail::lane_mask> {
  using sub_group_part::sub_group_part;
};

/// It may hold any work-items that reach the call together. Here it holds only the caller, which
/// is right in any control flow on any device.
struct opportunistic_group : sycl::detail::sub_group_part<sycl::detail::lane_run<1>> {
  using sub_group_part::sub_group_part;
};

/// The lanes that vote for true make part 1, as the Khronos suite has it.
template <typename Group, sycl::detail::require<sycl::detail::is_sub_group<Group>> = 0>
ballot_group<Group> get_ballot_group(Group group, bool predicate) noexcept {
  sycl::group_barrier(group);
  const uint64_t ayes = __tandem_ballot(predicate ? 1 : 0);
  const uint64_t noes = __tandem_ballot(predicate ? 0 : 1);
  return {sycl::detail::internal_tag(), sycl::detail::lane_mask(predicate ? ayes : noes),
          predicate ? 1U : 0U, 2};
}

template <size_t PartitionSize, typename Group,
          sycl::detail::require<sycl::detail::is_sub_group<Group>> = 0>
fixed_size_group<PartitionSize, Group> get_fixed_size_group(Group group) noexcept {
  constexpr uint32_t size = PartitionSize;
  return {sycl::detail::internal_tag(), sycl::detail::lane_run<size>(),
          group.get_local_linear_id() / size, group.get_local_linear_range() / size};
}

template <typename Group, sycl::detail::require<sycl::detail::is_sub_group<Group>> = 0>
tangle_group<Group> get_tangle_group(Group) noexcept {
  return {sycl::detail::internal_tag(), sycl::detail::lane_mask(__tandem_converged_lanes()), 0, 1};
}

namespace this_kernel {
inline opportunistic_group get_opportunistic_group() noexcept {
  return {sycl::detail::internal_tag(), sycl::detail::lane_run<1>(), 0, 1};
}
} // namespace this_kernel

template <typename T>
struct is_user_constructed_group : std::is_base_of<sycl::detail::part_of_sub_group, T> {};
template <typename T>
inline constexpr bool is_user_constructed_group_v = is_user_constructed_group<T>::value;

template <typename T>
struct is_fixed_topology_group
    : std::bool_constant<is_group_v<T> && !is_user_constructed_group_v<T>> {};
template <typename T>
inline constexpr bool is_fixed_topology_group_v = is_fixed_topology_group<T>::value;

} // namespace ext::oneapi::experimental

template <typename Parent>
struct is_group<ext::oneapi::experimental::ballot_group<Parent>> : std::true_type {};
template <size_t Size, typename Parent>
struct is_group<ext::oneapi::experimental::fixed_size_group<Size, Parent>> : std::true_type {};
template <typename Parent>
struct is_group<ext::oneapi::experimental::tangle_group<Parent>> : std::true_type {};
template <> struct is_group<ext::oneapi::experimental::opportunistic_group> : std::true_type {};

} // namespace sycl
