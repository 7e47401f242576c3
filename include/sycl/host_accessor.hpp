#pragma once

#include <sycl/detail/buffer_view.hpp>

namespace sycl {
namespace detail {

/// Keeps a buffer alive, and open on the host, for all copies of one host accessor.
class held_memory {
public:
  held_memory() = default;
  template <class State>
  held_memory(State &state, std::uint64_t corner_bytes, std::uint32_t mode)
      : m_turn(std::make_shared<turn>(state, mode)),
        m_address(m_turn->hold.address() + corner_bytes) {}

  void *address() const { return m_address; }
  const void *identity() const { return m_turn.get(); }

private:
  struct turn {
    template <class State>
    turn(State &held, std::uint32_t mode)
        : state(held.shared_from_this()), hold(held.native(), mode) {}

    std::shared_ptr<buffer_state> state; // goes last, since its write-back waits for the hold
    host_hold hold;
  };

  std::shared_ptr<turn> m_turn;
  void *m_address = nullptr;
};

} // namespace detail

/// Making one waits for conflicting earlier commands; later ones wait until its last copy is gone.
template <class T, int Dimensions, access_mode Mode>
class host_accessor
    : public detail::buffer_view<detail::accessed_type<T, Mode>, Dimensions, detail::held_memory>,
      public detail::compared_by_handle<host_accessor<T, Dimensions, Mode>> {
  using element = detail::accessed_type<T, Mode>;
  using view = detail::buffer_view<element, Dimensions, detail::held_memory>;
  using tag = mode_tag_t<Mode>;
  static constexpr int rank = view::rank;

public:
  host_accessor() = default;

  template <class U, class Allocator>
  host_accessor(buffer<U, rank, Allocator> &source, const property_list &properties = {})
      : host_accessor(detail::request_access<T, Dimensions, Mode>(source, source.get_range(), {},
                                                                  properties)) {}
  template <class U, class Allocator>
  host_accessor(buffer<U, rank, Allocator> &source, tag, const property_list &properties = {})
      : host_accessor(detail::request_access<T, Dimensions, Mode>(source, source.get_range(), {},
                                                                  properties)) {}
  template <class U, class Allocator>
  host_accessor(buffer<U, rank, Allocator> &source, range<rank> box,
                const property_list &properties = {})
      : host_accessor(detail::request_access<T, Dimensions, Mode>(source, box, {}, properties)) {}
  template <class U, class Allocator>
  host_accessor(buffer<U, rank, Allocator> &source, range<rank> box, tag,
                const property_list &properties = {})
      : host_accessor(detail::request_access<T, Dimensions, Mode>(source, box, {}, properties)) {}
  template <class U, class Allocator>
  host_accessor(buffer<U, rank, Allocator> &source, range<rank> box, id<rank> offset,
                const property_list &properties = {})
      : host_accessor(
            detail::request_access<T, Dimensions, Mode>(source, box, offset, properties)) {}
  template <class U, class Allocator>
  host_accessor(buffer<U, rank, Allocator> &source, range<rank> box, id<rank> offset, tag,
                const property_list &properties = {})
      : host_accessor(
            detail::request_access<T, Dimensions, Mode>(source, box, offset, properties)) {}

  template <class U, access_mode OtherMode, detail::if_narrows<T, Mode, U, OtherMode> = 0>
  host_accessor(const host_accessor<U, Dimensions, OtherMode> &other) : view(other.m_layout) {}

  template <class U = element, detail::if_assignable<U, Dimensions> = 0>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it assigns the element
  const host_accessor &operator=(const T &value) const {
    *this->corner() = value;
    return *this;
  }

  void swap(host_accessor &other) noexcept { std::swap(this->m_layout, other.m_layout); }
  element *get_pointer() const noexcept { return this->origin(); }

private:
  friend struct detail::internals;
  template <class, int, access_mode> friend class host_accessor;

  const void *handle() const { return this->m_layout.memory.identity(); }

  explicit host_accessor(const detail::buffer_request<rank> &request)
      : view({*request.state, request.corner_bytes, request.mode}, request) {}
};

template <class T, int D, class A>
host_accessor(buffer<T, D, A> &, const property_list & = {}) -> host_accessor<T, D>;
template <class T, int D, class A, access_mode Mode>
host_accessor(buffer<T, D, A> &, mode_tag_t<Mode>, const property_list & = {})
    -> host_accessor<T, D, Mode>;
template <class T, int D, class A>
host_accessor(buffer<T, D, A> &, detail::exactly<range<D>>, const property_list & = {})
    -> host_accessor<T, D>;
template <class T, int D, class A, access_mode Mode>
host_accessor(buffer<T, D, A> &, detail::exactly<range<D>>, mode_tag_t<Mode>,
              const property_list & = {}) -> host_accessor<T, D, Mode>;
template <class T, int D, class A>
host_accessor(buffer<T, D, A> &, detail::exactly<range<D>>, detail::exactly<id<D>>,
              const property_list & = {}) -> host_accessor<T, D>;
template <class T, int D, class A, access_mode Mode>
host_accessor(buffer<T, D, A> &, detail::exactly<range<D>>, detail::exactly<id<D>>,
              mode_tag_t<Mode>, const property_list & = {}) -> host_accessor<T, D, Mode>;

namespace detail {
template <class T, int Dimensions, access_mode Mode>
inline constexpr property_owner owner_kind<host_accessor<T, Dimensions, Mode>> =
    property_owner::accessor;
} // namespace detail
} // namespace sycl

template <class T, int Dimensions, sycl::access_mode Mode>
struct std::hash<sycl::host_accessor<T, Dimensions, Mode>> : sycl::detail::hashed_by_handle {};
