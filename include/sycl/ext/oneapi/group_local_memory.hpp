// Local memory that a kernel declares for itself. Each call in the kernel has its own.
#pragma once

#include <sycl/group_barrier.hpp>
#include <sycl/khr/split_headers/version.hpp>
#include <sycl/multi_ptr.hpp>

#include <new>

namespace sycl::detail {

template <class T> void *group_variable() noexcept {
  static_assert(std::is_trivially_destructible_v<T>, "a group's variable is never destroyed");
  static_assert(alignof(T) <= 128, "a group's variable is aligned to 128 bytes");
  return __tandem_group_variable(sizeof(T));
}

} // namespace sycl::detail

namespace sycl::ext::oneapi {

/// The group's first work-item makes the object, and the others wait for it.
template <class T, int Dimensions, class... Arguments>
local_ptr<T> group_local_memory(group<Dimensions> members, Arguments &&...arguments) {
  void *place = sycl::detail::group_variable<T>();
  if (members.leader())
    new (place) T{static_cast<Arguments &&>(arguments)...};
  group_barrier(members);
  return static_cast<T *>(place);
}

template <class T, int Dimensions>
local_ptr<T> group_local_memory_for_overwrite([[maybe_unused]] group<Dimensions> members) {
  void *place = sycl::detail::group_variable<T>();
  if constexpr (!std::is_trivially_default_constructible_v<T>) {
    if (members.leader())
      new (place) T;
    group_barrier(members);
  }
  return static_cast<T *>(place);
}

} // namespace sycl::ext::oneapi
