// What the functions make_... take for Level Zero, by the names of oneAPI's extension.
#pragma once

#include <sycl/backend_objects.hpp>

namespace sycl {
namespace ext::oneapi::level_zero {

/// Tandem destroys neither: an object that is transferred lasts as long as the process.
enum class ownership { transfer, keep };

} // namespace ext::oneapi::level_zero

namespace detail {

inline constexpr backend level_zero = backend::ext_oneapi_level_zero;

// NOLINTBEGIN(readability-identifier-naming)
template <class Handle> struct level_zero_input {
  struct type {
    Handle NativeHandle;
    ext::oneapi::level_zero::ownership Ownership{};
  };
};

template <> struct native_input<level_zero, context> {
  struct type {
    _ze_context_handle_t *NativeHandle;
    std::vector<device> DeviceList;
    ext::oneapi::level_zero::ownership Ownership{};
  };
};

/// Only an immediate command list can be a queue.
template <> struct native_input<level_zero, queue> {
  struct type {
    _ze_command_list_handle_t *NativeHandle;
    device Device;
    ext::oneapi::level_zero::ownership Ownership{};
    property_list Properties{};
  };
};

template <> struct native_input<level_zero, kernel> {
  struct type {
    kernel_bundle<bundle_state::executable> KernelBundle;
    _ze_kernel_handle_t *NativeHandle;
    ext::oneapi::level_zero::ownership Ownership{};
  };
};
// NOLINTEND(readability-identifier-naming)

template <> struct native_input<level_zero, event> : level_zero_input<_ze_event_handle_t *> {};
template <bundle_state State>
struct native_input<level_zero, kernel_bundle<State>> : level_zero_input<_ze_module_handle_t *> {};
template <class T, int Dimensions, class Allocator>
struct native_input<level_zero, buffer<T, Dimensions, Allocator>> : level_zero_input<void *> {};

} // namespace detail
} // namespace sycl
