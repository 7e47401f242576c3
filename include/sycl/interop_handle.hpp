#pragma once

#include <sycl/detail/native_types.hpp>
#include <sycl/detail/shared_handle.hpp>

namespace sycl {
namespace detail {
template <class Accessor> struct accessor_commands;
}

/// A host task gets one if it has a parameter of this type. The task ends only when what it has
/// added to the native queue has.
class interop_handle {
public:
  interop_handle() = delete;
  backend get_backend() const noexcept { return detail::backend_of(device()); }

  template <backend Backend> auto get_native_device() const {
    return detail::native_device<Backend>(device());
  }
  template <backend Backend> auto get_native_context() const {
    return detail::native_context<Backend>(device());
  }
  template <backend Backend> auto get_native_queue() const {
    return detail::native_queue<Backend>(m_queue);
  }

  /// The device's address of the buffer's first element.
  template <backend Backend, class Accessor> auto get_native_mem(const Accessor &used) const {
    return detail::read_native<Backend, typename detail::native_types<Backend>::memory>(
        device(), [&](std::uintptr_t *bits) {
          if (!m_has_device_copies)
            detail::fail(errc::feature_not_supported,
                         "a host task with an accessor for target::host_task has all its buffers "
                         "on the host; split it in two");
          *bits =
              reinterpret_cast<std::uintptr_t>(detail::accessor_commands<Accessor>::origin(used));
          if (*bits == 0)
            detail::fail(errc::invalid, "the accessor is not bound to the host task; pass it to "
                                        "handler::require, and capture it by value");
          return TANDEM_SUCCESS;
        });
  }

private:
  friend struct detail::internals;
  interop_handle(tandem_queue *queue, bool has_device_copies)
      : m_queue(queue), m_has_device_copies(has_device_copies) {}

  tandem_device *device() const { return tandem_queue_describe(m_queue)->device; }

  tandem_queue *m_queue;
  bool m_has_device_copies;
};

} // namespace sycl
