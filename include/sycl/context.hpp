#pragma once

#include <sycl/detail/short_list.hpp>
#include <sycl/exception_list.hpp>
#include <sycl/platform.hpp>
#include <sycl/property_list.hpp>

namespace sycl {

namespace info::context {

struct platform {
  using return_type = sycl::platform;
};
struct devices {
  using return_type = std::vector<sycl::device>;
};
struct atomic_memory_order_capabilities : device::atomic_memory_order_capabilities {};
struct atomic_fence_order_capabilities : device::atomic_fence_order_capabilities {};
struct atomic_memory_scope_capabilities : device::atomic_memory_scope_capabilities {};
struct atomic_fence_scope_capabilities : device::atomic_fence_scope_capabilities {};

} // namespace info::context

class context : public detail::compared_by_handle<context>, public detail::without_properties {
public:
  explicit context(const property_list & = {}) : context(device()) {}
  explicit context(const async_handler &handler, const property_list & = {})
      : context(device(), handler) {}
  explicit context(const device &member, const property_list & = {})
      : context(member, async_handler()) {}
  explicit context(const device &member, const async_handler &handler, const property_list & = {})
      : m_context(create(&member, 1, handler)) {}
  explicit context(const platform &members, const property_list & = {})
      : context(members.get_devices()) {}
  explicit context(const platform &members, const async_handler &handler,
                   const property_list & = {})
      : context(members.get_devices(), handler) {}
  explicit context(const std::vector<device> &members, const property_list & = {})
      : context(members, async_handler()) {}
  explicit context(const std::vector<device> &members, const async_handler &handler,
                   const property_list & = {})
      : m_context(create(members.data(), members.size(), handler)) {}

  backend get_backend() const noexcept { return first_device().get_backend(); }
  platform get_platform() const { return first_device().get_platform(); }
  bool is_host() const { return false; }

  std::vector<device> get_devices() const {
    tandem_device *const *members = nullptr;
    const std::size_t count = tandem_context_devices(handle(), &members);
    std::vector<device> devices;
    devices.reserve(count);
    for (std::size_t index = 0; index < count; ++index)
      devices.push_back(detail::internals::make<device>(members[index]));
    return devices;
  }

  template <class Descriptor> typename Descriptor::return_type get_info() const {
    if constexpr (std::is_same_v<Descriptor, info::context::platform>)
      return get_platform();
    else if constexpr (std::is_same_v<Descriptor, info::context::devices>)
      return get_devices();
    else
      return first_device().get_info<Descriptor>();
  }

  template <class Descriptor> typename Descriptor::return_type get_backend_info() const {
    return first_device().get_info<Descriptor>();
  }

private:
  friend struct detail::internals;
  explicit context(detail::context_handle native) : m_context(std::move(native)) {}
  tandem_context *handle() const { return m_context.get(); }

  device first_device() const {
    tandem_device *const *members = nullptr;
    tandem_context_devices(handle(), &members);
    return detail::internals::make<device>(*members);
  }

  static tandem_context *create(const device *members, std::size_t count,
                                const async_handler &handler) {
    detail::heap_list<tandem_device *> storage;
    tandem_device **natives = storage.grow_to(count);
    for (std::size_t index = 0; index < count; ++index)
      natives[index] = detail::internals::handle(members[index]);
    tandem_context *created = nullptr;
    detail::check(
        tandem_context_create(natives, count, detail::handler_payload(handler), &created));
    return created;
  }

  detail::context_handle m_context;
};

namespace detail {

inline context default_context(const device &member) {
  tandem_context *native = nullptr;
  check(tandem_context_default(internals::handle(member), &native));
  return internals::make<context>(context_handle(native));
}

inline void require_member(const context &owner, const device &member) {
  tandem_device *const *members = nullptr;
  const std::size_t count = tandem_context_devices(internals::handle(owner), &members);
  for (tandem_device *whole = internals::handle(member); whole; whole = tandem_device_parent(whole))
    for (std::size_t index = 0; index < count; ++index)
      if (members[index] == whole)
        return;
  fail(errc::invalid, "", tandem_device_describe(internals::handle(member))->name,
       " is not a device of this context");
}

} // namespace detail

inline context platform::khr_get_default_context() const {
  return detail::default_context(m_first);
}

inline exception::exception(const context &owner, std::error_code code, const std::string &what)
    : m_code(code), m_text(what),
      m_context(detail::context_handle::share(detail::internals::handle(owner))) {}

inline context exception::get_context() const {
  if (!has_context())
    detail::fail(errc::invalid, "the exception has no context; ask has_context first");
  return detail::internals::make<context>(m_context);
}

} // namespace sycl

template <> struct std::hash<sycl::context> : sycl::detail::hashed_by_handle {};
