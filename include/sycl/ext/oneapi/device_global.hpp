// Global variables of which each device has a copy, shared by all its kernels.
#pragma once

#include <sycl/detail/shared_handle.hpp>
#include <sycl/ext/oneapi/properties.hpp>
#include <sycl/khr/split_headers/version.hpp>
#include <sycl/multi_ptr.hpp>
#include <tandem/abi/builtins.h>

namespace sycl::ext::oneapi::experimental {

/// Only kernels may use its members. The host reaches it through `copy` and `memcpy`.
template <class T, class Properties = empty_properties_t> class device_global {
  static_assert(std::is_trivially_destructible_v<T>, "a device global is never destroyed");
  static_assert(alignof(T) <= 256, "a device global is aligned to 256 bytes");

public:
  using element_type = std::remove_extent_t<T>;

  constexpr device_global() : m_value{} {}
  template <class... Arguments>
  constexpr explicit device_global(Arguments &&...arguments)
      : m_value{static_cast<std::remove_cv_t<
            std::conditional_t<std::is_arithmetic_v<scalar>, scalar, Arguments &&>>>(
            arguments)...} {}
  device_global(const device_global &) = delete;
  device_global &operator=(const device_global &) = delete;

  T &get() noexcept { return *static_cast<T *>(__tandem_device_global(&m_value)); }
  const T &get() const noexcept { return *static_cast<T *>(__tandem_device_global(&m_value)); }
  operator T &() noexcept { return get(); }
  operator const T &() const noexcept { return get(); }

  device_global &operator=(const T &value) noexcept {
    get() = value;
    return *this;
  }

  template <class U = T>
  auto operator[](std::ptrdiff_t index) noexcept -> decltype(std::declval<U &>()[index]) {
    return get()[index];
  }
  template <class U = T>
  auto operator[](std::ptrdiff_t index) const noexcept
      -> decltype(std::declval<const U &>()[index]) {
    return get()[index];
  }
  T &operator->() noexcept { return get(); }
  const T &operator->() const noexcept { return get(); }

  template <access::decorated Decorated> global_ptr<T, Decorated> get_multi_ptr() noexcept {
    return global_ptr<T, Decorated>(__builtin_addressof(get()));
  }
  template <access::decorated Decorated>
  global_ptr<const T, Decorated> get_multi_ptr() const noexcept {
    return global_ptr<const T, Decorated>(__builtin_addressof(get()));
  }

  template <class Key> static constexpr bool has_property() {
    return Properties::template has_property<Key>();
  }
  template <class Key> static constexpr auto get_property() {
    return Properties::template get_property<Key>();
  }

private:
  friend struct sycl::detail::internals;
  using scalar = std::remove_all_extents_t<T>;

  const void *handle() const { return __builtin_addressof(m_value); }

  [[maybe_unused]] mutable void *m_runtime_state = nullptr; // first: see tandem_global_address
  std::remove_const_t<T> m_value;                           // what each device's copy starts with
};

} // namespace sycl::ext::oneapi::experimental
