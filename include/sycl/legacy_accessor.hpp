// The accessor targets and modes of SYCL 1.2.1 that have since become classes of their own.
#pragma once

#include <sycl/accessor.hpp>
#include <sycl/atomic.hpp>
#include <sycl/host_accessor.hpp>
#include <sycl/local_accessor.hpp>

namespace sycl {

template <class T, int Dimensions, access_mode Mode, access::placeholder Placeholder>
class accessor<T, Dimensions, Mode, target::host_buffer, Placeholder>
    : public host_accessor<T, Dimensions, Mode> {
public:
  using host_accessor<T, Dimensions, Mode>::host_accessor;
  using host_accessor<T, Dimensions, Mode>::operator=;
  accessor() = default;
  /// Programs for oneAPI count on this, as there a host accessor is an accessor.
  accessor(const host_accessor<T, Dimensions, Mode> &other)
      : host_accessor<T, Dimensions, Mode>(other) {}
  bool is_placeholder() const { return false; }
};
template <class T, int Dimensions, access_mode Mode>
accessor(host_accessor<T, Dimensions, Mode>) -> accessor<T, Dimensions, Mode, target::host_buffer>;

template <class T, int Dimensions, access_mode Mode, access::placeholder Placeholder>
class accessor<T, Dimensions, Mode, target::local, Placeholder>
    : public local_accessor<T, Dimensions> {
public:
  using local_accessor<T, Dimensions>::local_accessor;
  using local_accessor<T, Dimensions>::operator=;
};

namespace detail {

/// An accessor whose elements are `sycl::atomic`s.
template <class Plain, int Dimensions, access::address_space Space>
class atomic_elements : public Plain {
  using element = atomic<typename Plain::value_type, Space>;
  static constexpr int rank = layout_dimensions(Dimensions);
  struct no_conversion {};

public:
  using Plain::Plain;

  element operator[](id<rank> index) const {
    return element(multi_ptr<typename Plain::value_type, Space>(&Plain::operator[](index)));
  }
  template <int Rank = rank> auto operator[](std::size_t first) const {
    id<Rank> index;
    index[0] = first;
    if constexpr (Rank == 1)
      return (*this)[index];
    else
      return partial_subscript<atomic_elements, Rank, 1>(*this, index);
  }
  operator std::conditional_t<Dimensions == 0, element, no_conversion>() const {
    return (*this)[0];
  }
};

} // namespace detail

template <class T, int Dimensions, access::placeholder Placeholder>
class accessor<T, Dimensions, access_mode::atomic, target::device, Placeholder>
    : public detail::atomic_elements<accessor<T, Dimensions>, Dimensions,
                                     access::address_space::global_space> {
public:
  using accessor::atomic_elements::atomic_elements;
};

template <class T, int Dimensions, access::placeholder Placeholder>
class accessor<T, Dimensions, access_mode::atomic, target::local, Placeholder>
    : public detail::atomic_elements<local_accessor<T, Dimensions>, Dimensions,
                                     access::address_space::local_space> {
public:
  using accessor::atomic_elements::atomic_elements;
};

} // namespace sycl
