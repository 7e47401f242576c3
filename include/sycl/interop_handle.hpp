#pragma once

#include <sycl/backend.hpp>
#include <sycl/detail/shared_handle.hpp>

namespace sycl {

/// A host task gets one if it has a parameter of this type. No backend offers native objects.
class interop_handle {
public:
  interop_handle() = delete;
  backend get_backend() const noexcept { return m_backend; }

private:
  friend struct detail::internals;
  explicit interop_handle(backend owner) : m_backend(owner) {}

  backend m_backend;
};

} // namespace sycl
