#pragma once

#include <sycl/usm.hpp>

namespace sycl {

template <class T, usm::alloc Kind, std::size_t Alignment = 0> class usm_allocator {
  static_assert(Kind == usm::alloc::host || Kind == usm::alloc::shared,
                "containers touch their memory on the host: use usm::alloc::host or shared");

public:
  using value_type = T;
  using propagate_on_container_copy_assignment = std::true_type;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  template <class U> struct rebind {
    using other = usm_allocator<U, Kind, Alignment>;
  };

  usm_allocator() = delete;
  usm_allocator(context owner, const device &where, const property_list & = {})
      : m_context(std::move(owner)), m_device(where) {}
  usm_allocator(const queue &user, const property_list & = {})
      : usm_allocator(user.get_context(), user.get_device()) {}
  template <class U>
  usm_allocator(const usm_allocator<U, Kind, Alignment> &other) noexcept
      : m_context(other.m_context), m_device(other.m_device) {}

  // Declared so that moves copy: a container that was moved from may allocate again.
  usm_allocator(const usm_allocator &) noexcept = default;
  usm_allocator &operator=(const usm_allocator &) = default;

  T *allocate(std::size_t count) {
    T *address = aligned_alloc<T>(Alignment, count, m_device, m_context, Kind);
    if (!address && count != 0)
      detail::fail(errc::memory_allocation, "cannot allocate " + std::to_string(count) +
                                                " elements of " + std::to_string(sizeof(T)) +
                                                " bytes");
    return address;
  }

  void deallocate(T *address, std::size_t) { free(address, m_context); }

  template <class U, usm::alloc OtherKind, std::size_t OtherAlignment>
  bool operator==(const usm_allocator<U, OtherKind, OtherAlignment> &other) const {
    return Kind == OtherKind && Alignment == OtherAlignment && m_context == other.m_context &&
           m_device == other.m_device;
  }
  template <class U, usm::alloc OtherKind, std::size_t OtherAlignment>
  bool operator!=(const usm_allocator<U, OtherKind, OtherAlignment> &other) const {
    return !(*this == other);
  }

private:
  template <class, usm::alloc, std::size_t> friend class usm_allocator;

  context m_context;
  device m_device;
};

} // namespace sycl
