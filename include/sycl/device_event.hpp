// Copies between global and local memory that a whole work-group makes together.
#pragma once

#include <sycl/detail/work_item_queries.hpp>
#include <sycl/memory_model.hpp>
#include <sycl/multi_ptr.hpp>

namespace sycl {

/// Stands for an `async_work_group_copy`. The whole work-group must wait for it together.
class device_event {
public:
  device_event() = delete;
  explicit device_event(detail::internal_tag) noexcept {}

  void wait() noexcept { __tandem_group_barrier(); }
};

namespace detail {

/// The members that `group` and `nd_item` share.
template <int Dimensions> class group_memory_operations {
  static constexpr auto local = access::address_space::local_space;
  static constexpr auto global = access::address_space::global_space;

public:
  /// The stride applies to the side in global memory.
  template <typename To, typename From, access::decorated A, access::decorated B>
  device_event async_work_group_copy(multi_ptr<To, local, A> destination,
                                     multi_ptr<From, global, B> source, size_t count,
                                     size_t stride = 1) const noexcept {
    return copy<To>(destination.get(), 1, source.get(), stride, count);
  }
  template <typename To, typename From, access::decorated A, access::decorated B>
  device_event async_work_group_copy(multi_ptr<To, global, A> destination,
                                     multi_ptr<From, local, B> source, size_t count,
                                     size_t stride = 1) const noexcept {
    return copy<To>(destination.get(), stride, source.get(), 1, count);
  }

  template <typename... Events> void wait_for(Events... /*events*/) const noexcept {
    static_assert((std::is_same_v<Events, device_event> && ...), "wait_for takes device events");
    __tandem_group_barrier();
  }

  /// From SYCL 1.2.1. Every fence space is treated as both.
  template <access_mode Mode = access_mode::read_write>
  void mem_fence(access::fence_space = access::fence_space::global_and_local) const noexcept {
    atomic_fence(memory_order::acq_rel, memory_scope::work_group);
  }

private:
  template <typename T>
  static device_event copy(T *to, size_t to_stride, const T *from, size_t from_stride,
                           size_t count) noexcept {
    for (size_t i = local_linear_id<Dimensions>(); i < count; i += local_linear_range())
      to[i * to_stride] = from[i * from_stride];
    return device_event(internal_tag());
  }
};

} // namespace detail
} // namespace sycl
