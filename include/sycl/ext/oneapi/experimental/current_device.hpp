// sycl_ext_oneapi_current_device. Only the program itself reads the choice.
#pragma once

#include <sycl/device.hpp>

#include <optional>

namespace sycl::detail {
inline std::optional<device> &current_device() noexcept {
  thread_local std::optional<device> chosen;
  return chosen;
}
} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental::this_thread {

inline device get_current_device() {
  const std::optional<device> &chosen = sycl::detail::current_device();
  return chosen ? *chosen : device();
}
inline void set_current_device(device chosen) { sycl::detail::current_device() = chosen; }

} // namespace sycl::ext::oneapi::experimental::this_thread
