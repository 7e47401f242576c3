#pragma once

#include <sycl/access.hpp>
#include <sycl/group.hpp>
#include <sycl/nd_range.hpp>
#include <sycl/sub_group.hpp>

namespace sycl {

/// The running work-item of an nd_range kernel.
template <int Dimensions = 1> class nd_item : public detail::group_memory_operations<Dimensions> {
  using id_type = id<Dimensions>;
  using range_type = range<Dimensions>;

public:
  static constexpr int dimensions = Dimensions;

  nd_item() = delete;
  nd_item(detail::internal_tag, id_type offset) noexcept : m_offset(offset) {}

  id_type get_global_id() const noexcept { return detail::global_id<Dimensions>() + m_offset; }
  size_t get_global_id(int dimension) const noexcept { return get_global_id()[dimension]; }
  size_t get_global_linear_id() const noexcept {
    return detail::linearize(detail::global_id<Dimensions>(), get_global_range());
  }
  id_type get_local_id() const noexcept { return detail::local_id<Dimensions>(); }
  size_t get_local_id(int dimension) const noexcept { return get_local_id()[dimension]; }
  size_t get_local_linear_id() const noexcept { return detail::local_linear_id<Dimensions>(); }

  group<Dimensions> get_group() const noexcept { return detail::this_group<Dimensions>(); }
  size_t get_group(int dimension) const noexcept { return get_group()[dimension]; }
  size_t get_group_linear_id() const noexcept { return get_group().get_group_linear_id(); }
  sub_group get_sub_group() const noexcept { return sub_group(detail::internal_tag()); }

  range_type get_group_range() const noexcept { return detail::group_range<Dimensions>(); }
  size_t get_group_range(int dimension) const noexcept { return get_group_range()[dimension]; }
  range_type get_global_range() const noexcept { return detail::global_range<Dimensions>(); }
  size_t get_global_range(int dimension) const noexcept { return get_global_range()[dimension]; }
  range_type get_local_range() const noexcept { return detail::local_range<Dimensions>(); }
  size_t get_local_range(int dimension) const noexcept { return get_local_range()[dimension]; }
  id_type get_offset() const noexcept { return m_offset; }
  nd_range<Dimensions> get_nd_range() const noexcept {
    return {get_global_range(), get_local_range(), m_offset};
  }

  /// From SYCL 1.2.1. Only Vulkan gains by leaving out global memory.
  void barrier(access::fence_space space = access::fence_space::global_and_local) const noexcept {
    if (__tandem_target() == TANDEM_TARGET_VULKAN && space == access::fence_space::local_space)
      __tandem_local_barrier();
    else
      __tandem_group_barrier();
  }

  friend bool operator==(const nd_item &a, const nd_item &b) noexcept {
    return a.m_offset == b.m_offset;
  }
  friend bool operator!=(const nd_item &a, const nd_item &b) noexcept { return !(a == b); }

private:
  id_type m_offset;
};

namespace detail {

template <int D> nd_item<D> this_nd_item(id<D> offset = {}) noexcept {
  return {internal_tag(), offset};
}

} // namespace detail
} // namespace sycl
