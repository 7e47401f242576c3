#pragma once

#include <sycl/detail/native_types.hpp>
#include <sycl/detail/shared_handle.hpp>

namespace sycl {
namespace detail {
template <class Accessor> struct accessor_commands;

/// The specification's vector of cl_mem, which also converts to the device's address of the memory.
class opencl_memory : public std::vector<_cl_mem *> {
public:
  opencl_memory(_cl_mem *object, void *address) : vector{object}, m_address(address) {}

  operator void *() const { return m_address; }
  /// A cast to cl_mem is a mistake, and does not compile.
  template <class T, std::enable_if_t<!std::is_same_v<T, _cl_mem>, int> = 0>
  explicit operator T *() const {
    return static_cast<T *>(m_address);
  }

private:
  void *m_address;
};

} // namespace detail

/// A host task gets one if it has a parameter of this type. The task ends only when what it has
/// added to the native queue has.
class interop_handle {
  template <backend Backend> using natives = detail::native_types<Backend>;

public:
  interop_handle() = delete;
  backend get_backend() const noexcept { return detail::backend_of(device()); }

  template <backend Backend> auto get_native_device() const {
    return read<Backend, typename natives<Backend>::device>(tandem_device_native, device());
  }
  template <backend Backend> auto get_native_context() const {
    return read<Backend, typename natives<Backend>::context>(tandem_device_native_context,
                                                             device());
  }
  template <backend Backend> auto get_native_queue() const {
    return read<Backend, typename natives<Backend>::queue>(tandem_queue_native, m_queue);
  }

  /// The device's copy of the whole buffer, until the task ends.
  template <backend Backend, class Accessor> auto get_native_mem(const Accessor &used) const {
    using commands = detail::accessor_commands<Accessor>;
    detail::require_backend<Backend>(get_backend());
    if (!m_has_device_copies)
      detail::fail(errc::feature_not_supported,
                   "a host task with an accessor for target::host_task has all its buffers "
                   "on the host; split it in two");
    void *address = const_cast<void *>(commands::origin(used));
    if (!address)
      detail::fail(errc::invalid, "the accessor is not bound to the host task; pass it to "
                                  "handler::require, and capture it by value");
    const auto memory = detail::read_native<typename natives<Backend>::memory>(
        tandem_task_native_memory, m_queue, address, commands::buffer_bytes(used));
    if constexpr (Backend == backend::opencl)
      return detail::opencl_memory(memory.front(), address);
    else
      return memory;
  }

private:
  friend struct detail::internals;
  interop_handle(tandem_queue *queue, bool has_device_copies)
      : m_queue(queue), m_has_device_copies(has_device_copies) {}

  tandem_device *device() const { return tandem_queue_describe(m_queue)->device; }

  template <backend Backend, class Native, class Function, class Object>
  Native read(Function function, Object *object) const {
    detail::require_backend<Backend>(get_backend());
    return detail::read_native<Native>(function, object);
  }

  tandem_queue *m_queue;
  bool m_has_device_copies;
};

} // namespace sycl
