#pragma once

#include <sycl/detail/accessor_elements.hpp>
#include <sycl/handler.hpp>
#include <sycl/multi_ptr.hpp>
#include <sycl/property_list.hpp>
#include <tandem/abi/builtins.h>

namespace sycl {
namespace detail {

template <int Rank> struct local_layout {
  static constexpr bool is_dense = true;

  local_block block;
  range<Rank> extent;

  void *corner() const { return static_cast<char *>(__tandem_local_memory()) + block.offset; }
  const range<Rank> &box() const { return extent; }
  const range<Rank> &array() const { return extent; }
};

} // namespace detail

/// Blocks lie in the order of their making, each at its type's alignment. The first starts the
/// group's local memory, so it is aligned to 1,024 bytes.
template <class T, int Dimensions = 1>
class local_accessor
    : public detail::accessor_elements<T, Dimensions,
                                       detail::local_layout<detail::layout_dimensions(Dimensions)>>,
      public detail::compared_by_handle<local_accessor<T, Dimensions>>,
      public detail::without_properties {
  static constexpr int rank = detail::layout_dimensions(Dimensions);
  using elements = detail::accessor_elements<T, Dimensions, detail::local_layout<rank>>;

public:
  template <access::decorated Decorated>
  using accessor_ptr = multi_ptr<T, access::address_space::local_space, Decorated>;

  local_accessor() = default;

  template <int D = Dimensions, std::enable_if_t<D == 0, int> = 0>
  local_accessor(handler &commands, const property_list & = {})
      : elements(reserve(range<1>(1), commands)) {}

  template <int D = Dimensions, std::enable_if_t<(D > 0), int> = 0>
  local_accessor(range<rank> extent, handler &commands, const property_list & = {})
      : elements(reserve(extent, commands)) {}

  template <class U, std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>, int> = 0>
  local_accessor(const local_accessor<U, Dimensions> &other) : elements(other.m_layout) {}

  template <class U = T, detail::if_assignable<U, Dimensions> = 0>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it assigns the element
  const local_accessor &operator=(const T &value) const {
    *this->corner() = value;
    return *this;
  }

  void swap(local_accessor &other) noexcept { std::swap(this->m_layout, other.m_layout); }

  template <access::decorated Decorated> accessor_ptr<Decorated> get_multi_ptr() const noexcept {
    return accessor_ptr<Decorated>(this->corner());
  }
  accessor_ptr<access::decorated::legacy> get_pointer() const noexcept {
    return get_multi_ptr<access::decorated::legacy>();
  }

private:
  friend struct detail::internals;
  template <class, int> friend class local_accessor;

  const void *handle() const {
    return static_cast<const char *>(this->m_layout.block.owner) + this->m_layout.block.ordinal;
  }

  static detail::local_layout<rank> reserve(const range<rank> &extent, handler &commands) {
    static_assert(alignof(T) <= TANDEM_LOCAL_ALIGNMENT, "local memory is aligned to 1,024 bytes");
    return {detail::internals::handle(commands).reserve_local(
                detail::saturating_bytes(extent, sizeof(T)), alignof(T)),
            extent};
  }
};

} // namespace sycl

template <class T, int Dimensions>
struct std::hash<sycl::local_accessor<T, Dimensions>> : sycl::detail::hashed_by_handle {};
