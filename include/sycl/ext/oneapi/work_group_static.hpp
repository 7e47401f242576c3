// A variable of which each work-group has its own copy, in local memory.
#pragma once

#include <sycl/khr/split_headers/version.hpp>
#include <tandem/abi/builtins.h>

#include <type_traits>

namespace sycl::ext::oneapi::experimental {

/// It may be global, static, or a variable of a kernel. It starts with no value.
template <class T> class work_group_static final {
  static_assert(std::is_trivially_destructible_v<T> && std::is_trivially_constructible_v<T>,
                "a group's variable is never constructed or destroyed");
  static_assert(alignof(T) <= 128, "a group's variable is aligned to 128 bytes");

public:
  work_group_static() = default;
  work_group_static(const work_group_static &) = delete;
  work_group_static &operator=(const work_group_static &) = delete;

  T *operator&() const noexcept {
    return static_cast<T *>(__tandem_named_group_variable(this, sizeof(T)));
  }
  operator T &() const noexcept { return *operator&(); }

  template <class U = T, std::enable_if_t<!std::is_array_v<U>, int> = 0>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it assigns the group's copy
  const work_group_static &operator=(const T &value) const noexcept {
    *operator&() = value;
    return *this;
  }
};

} // namespace sycl::ext::oneapi::experimental
