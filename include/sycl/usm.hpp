// Unified shared memory. An allocation that cannot be made, or whose size overflows, gives null.
#pragma once

#include <sycl/queue.hpp>

namespace sycl {

namespace usm {
enum class alloc {
  host = TANDEM_MEMORY_HOST,
  device = TANDEM_MEMORY_DEVICE,
  shared = TANDEM_MEMORY_SHARED,
  unknown = TANDEM_MEMORY_UNKNOWN,
};
} // namespace usm

namespace detail {

/// The size and alignment of an element; untyped memory counts bytes.
template <class T> using usm_element = std::conditional_t<std::is_void_v<T>, char, T>;

template <class T>
T *allocate(std::size_t alignment, std::size_t count, const device *where, const context &owner,
            usm::alloc kind) {
  if (kind != usm::alloc::host)
    require_member(owner, *where);
  if (kind == usm::alloc::shared && !where->has(aspect::usm_shared_allocations))
    fail(errc::feature_not_supported, "", tandem_device_describe(internals::handle(*where))->name,
         " has no shared allocations; use device or host memory");
  std::uint64_t bytes = 0;
  if (kind == usm::alloc::unknown || (alignment & (alignment - 1)) != 0 ||
      __builtin_mul_overflow(count, sizeof(usm_element<T>), &bytes))
    return nullptr;
  return static_cast<T *>(tandem_allocate(
      internals::handle(owner), kind == usm::alloc::host ? nullptr : internals::handle(*where),
      static_cast<tandem_memory_kind>(kind), bytes,
      alignment > alignof(usm_element<T>) ? alignment : alignof(usm_element<T>)));
}

} // namespace detail

// Without a type, each of these counts bytes and returns `void *`.

template <class T = void>
T *aligned_alloc(std::size_t alignment, std::size_t count, const device &where,
                 const context &owner, usm::alloc kind, const property_list & = {}) {
  return detail::allocate<T>(alignment, count, &where, owner, kind);
}
template <class T = void>
T *aligned_alloc(std::size_t alignment, std::size_t count, const queue &user, usm::alloc kind,
                 const property_list & = {}) {
  return aligned_alloc<T>(alignment, count, user.get_device(), user.get_context(), kind);
}
template <class T = void>
T *malloc(std::size_t count, const device &where, const context &owner, usm::alloc kind,
          const property_list & = {}) {
  return aligned_alloc<T>(0, count, where, owner, kind);
}
template <class T = void>
T *malloc(std::size_t count, const queue &user, usm::alloc kind, const property_list & = {}) {
  return aligned_alloc<T>(0, count, user, kind);
}

template <class T = void>
T *aligned_alloc_device(std::size_t alignment, std::size_t count, const device &where,
                        const context &owner, const property_list & = {}) {
  return aligned_alloc<T>(alignment, count, where, owner, usm::alloc::device);
}
template <class T = void>
T *aligned_alloc_device(std::size_t alignment, std::size_t count, const queue &user,
                        const property_list & = {}) {
  return aligned_alloc<T>(alignment, count, user, usm::alloc::device);
}
template <class T = void>
T *malloc_device(std::size_t count, const device &where, const context &owner,
                 const property_list & = {}) {
  return aligned_alloc<T>(0, count, where, owner, usm::alloc::device);
}
template <class T = void>
T *malloc_device(std::size_t count, const queue &user, const property_list & = {}) {
  return aligned_alloc<T>(0, count, user, usm::alloc::device);
}

template <class T = void>
T *aligned_alloc_shared(std::size_t alignment, std::size_t count, const device &where,
                        const context &owner, const property_list & = {}) {
  return aligned_alloc<T>(alignment, count, where, owner, usm::alloc::shared);
}
template <class T = void>
T *aligned_alloc_shared(std::size_t alignment, std::size_t count, const queue &user,
                        const property_list & = {}) {
  return aligned_alloc<T>(alignment, count, user, usm::alloc::shared);
}
template <class T = void>
T *malloc_shared(std::size_t count, const device &where, const context &owner,
                 const property_list & = {}) {
  return aligned_alloc<T>(0, count, where, owner, usm::alloc::shared);
}
template <class T = void>
T *malloc_shared(std::size_t count, const queue &user, const property_list & = {}) {
  return aligned_alloc<T>(0, count, user, usm::alloc::shared);
}

template <class T = void>
T *aligned_alloc_host(std::size_t alignment, std::size_t count, const context &owner,
                      const property_list & = {}) {
  return detail::allocate<T>(alignment, count, nullptr, owner, usm::alloc::host);
}
template <class T = void>
T *aligned_alloc_host(std::size_t alignment, std::size_t count, const queue &user,
                      const property_list & = {}) {
  return aligned_alloc<T>(alignment, count, user, usm::alloc::host);
}
template <class T = void>
T *malloc_host(std::size_t count, const context &owner, const property_list & = {}) {
  return detail::allocate<T>(0, count, nullptr, owner, usm::alloc::host);
}
template <class T = void>
T *malloc_host(std::size_t count, const queue &user, const property_list & = {}) {
  return aligned_alloc<T>(0, count, user, usm::alloc::host);
}

/// Throws only for an address that is no allocation, so destructors may free on a failed device.
inline void free(void *address, const context &) {
  if (address && tandem_free(address) == TANDEM_ERROR_INVALID)
    detail::fail(errc::invalid, tandem_error_message());
}
inline void free(void *address, const queue &user) { free(address, user.get_context()); }

inline usm::alloc get_pointer_type(const void *address, const context &owner) {
  tandem_device *where = nullptr;
  return static_cast<usm::alloc>(
      tandem_memory_describe(detail::internals::handle(owner), address, &where));
}

inline device get_pointer_device(const void *address, const context &owner) {
  tandem_device *where = nullptr;
  const tandem_memory_kind kind =
      tandem_memory_describe(detail::internals::handle(owner), address, &where);
  if (kind == TANDEM_MEMORY_UNKNOWN)
    detail::fail(errc::invalid, "the address lies in no allocation of this context");
  return kind == TANDEM_MEMORY_HOST ? owner.get_devices().front()
                                    : detail::internals::make<device>(where);
}

} // namespace sycl
