// The vendors' objects behind devices, contexts and queues.
#pragma once

#include <sycl/queue.hpp>

namespace sycl {

template <backend Backend> class backend_traits {
  using natives = detail::native_types<Backend>;

public:
  /// Any other type stands for a buffer.
  template <class Object>
  using return_type = std::conditional_t<
      std::is_same_v<Object, device>, typename natives::device,
      std::conditional_t<std::is_same_v<Object, context>, typename natives::context,
                         std::conditional_t<std::is_same_v<Object, queue>, typename natives::queue,
                                            typename natives::memory>>>;
};

template <backend Backend, class Object>
using backend_return_t = typename backend_traits<Backend>::template return_type<Object>;

template <backend Backend> auto get_native(const device &object) {
  return detail::native_device<Backend>(detail::internals::handle(object));
}

/// That of its first device.
template <backend Backend> auto get_native(const context &object) {
  return detail::native_context<Backend>(detail::internals::handle(object.get_devices().front()));
}

template <backend Backend> auto get_native(const queue &object) {
  return detail::native_queue<Backend>(detail::internals::handle(object));
}

} // namespace sycl
