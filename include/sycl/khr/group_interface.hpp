// Groups that tell of themselves, and leave what concerns one work-item to `member_item`.
// The members that need std::extents are left out.
#pragma once

#include <sycl/group.hpp>
#include <sycl/khr/split_headers/version.hpp>
#include <sycl/sub_group.hpp>

namespace sycl::detail {

template <class Group> class group_facts {
public:
  using id_type = typename Group::id_type;
  using linear_id_type = typename Group::linear_id_type;
  using range_type = typename Group::range_type;
  using size_type = linear_id_type;
  static constexpr int dimensions = Group::dimensions;
  static constexpr memory_scope fence_scope = Group::fence_scope;
  using standard_group = Group;

  group_facts(const Group &members) noexcept : m_group(members) {}
  operator Group() const noexcept { return m_group; }

  id_type id() const noexcept { return m_group.get_group_id(); }
  linear_id_type linear_id() const noexcept { return m_group.get_group_linear_id(); }
  range_type range() const noexcept { return m_group.get_group_range(); }
  size_type size() const noexcept { return m_group.get_local_linear_range(); }

  friend bool operator==(const group_facts &a, const group_facts &b) noexcept {
    return a.m_group == b.m_group;
  }
  friend bool operator!=(const group_facts &a, const group_facts &b) noexcept { return !(a == b); }

private:
  Group m_group;
};

} // namespace sycl::detail

namespace sycl::khr {

template <int Dimensions = 1>
class work_group : public sycl::detail::group_facts<group<Dimensions>> {
public:
  work_group(const group<Dimensions> &members) noexcept : work_group::group_facts(members) {}
};

class sub_group : public sycl::detail::group_facts<sycl::sub_group> {
public:
  using group_facts::group_facts;
  size_type max_size() const noexcept { return __tandem_sub_group_width(); }
};

template <class Parent> class member_item {
public:
  using id_type = typename Parent::id_type;
  using linear_id_type = typename Parent::linear_id_type;
  using range_type = typename Parent::range_type;
  using size_type = typename Parent::size_type;
  static constexpr int dimensions = Parent::dimensions;
  static constexpr memory_scope fence_scope = memory_scope::work_item;

  member_item(sycl::detail::internal_tag, const Parent &parent) noexcept : m_group(parent) {}

  id_type id() const noexcept { return m_group.get_local_id(); }
  linear_id_type linear_id() const noexcept { return m_group.get_local_linear_id(); }
  range_type range() const noexcept { return m_group.get_local_range(); }
  constexpr size_type size() const noexcept { return 1; }

  friend bool operator==(const member_item &a, const member_item &b) noexcept {
    return a.m_group == b.m_group;
  }
  friend bool operator!=(const member_item &a, const member_item &b) noexcept { return !(a == b); }

private:
  typename Parent::standard_group m_group;
};

template <class Group> member_item<Group> get_member_item(const Group &members) noexcept {
  return {sycl::detail::internal_tag(), members};
}

template <class Group> bool leader_of(const Group &members) noexcept {
  return get_member_item(members).linear_id() == 0;
}

} // namespace sycl::khr
