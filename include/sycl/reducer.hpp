// A work-item's share of a reduction.
#pragma once

#include <sycl/functional.hpp>

#include <cstddef>
#include <new>
#include <type_traits>

namespace sycl {
namespace detail {

/// A partial result of an operation that has no identity. `T` needs no default constructor.
template <class T> struct possible {
  possible() : nothing() {}
  explicit possible(const T &present) : value(present), is_present(true) {}

  union {
    char nothing;
    T value;
  };
  bool is_present = false;
};

/// Joins partial results, of which `empty` is the one that changes nothing.
template <class T, class Operation, bool HasIdentity> struct combiner {
  using partial = std::conditional_t<HasIdentity, T, possible<T>>;

  Operation operation;
  partial empty;

  partial operator()(const partial &left, const partial &right) const {
    if constexpr (HasIdentity) {
      return static_cast<T>(operation(left, right));
    } else {
      if (left.is_present && right.is_present)
        return partial(static_cast<T>(operation(left.value, right.value)));
      return left.is_present ? left : right;
    }
  }

  static void store(const partial &result, T &target) {
    if constexpr (HasIdentity)
      target = result;
    else if (result.is_present)
      target = result.value;
  }
};

} // namespace detail

/// With one dimension, a reducer for each of the `Extent` elements of a span.
template <class T, class Operation, int Dimensions, std::size_t Extent = 1, bool HasIdentity = true>
class reducer;

template <class T, class Operation, bool HasIdentity>
class reducer<T, Operation, 0, 1, HasIdentity> {
  using combiner = detail::combiner<T, Operation, HasIdentity>;
  template <template <class> class Family, class Self>
  using if_operation = std::enable_if_t<detail::is_operation<Family, Self, T>, int>;

public:
  using value_type = T;
  using binary_operation = Operation;
  static constexpr int dimensions = 0;

  explicit reducer(const combiner &join) : m_join(join), m_partial(join.empty) {}
  reducer(const reducer &) = delete;
  reducer &operator=(const reducer &) = delete;

  reducer &combine(const T &value) {
    m_partial = m_join(m_partial, static_cast<typename combiner::partial>(value));
    return *this;
  }

  template <bool Known = HasIdentity, std::enable_if_t<Known, int> = 0> T identity() const {
    return m_join.empty;
  }

  template <class Self = Operation, if_operation<plus, Self> = 0>
  reducer &operator+=(const T &value) {
    return combine(value);
  }
  template <class Self = Operation, if_operation<multiplies, Self> = 0>
  reducer &operator*=(const T &value) {
    return combine(value);
  }
  template <class Self = Operation, if_operation<bit_and, Self> = 0>
  reducer &operator&=(const T &value) {
    return combine(value);
  }
  template <class Self = Operation, if_operation<bit_or, Self> = 0>
  reducer &operator|=(const T &value) {
    return combine(value);
  }
  template <class Self = Operation, if_operation<bit_xor, Self> = 0>
  reducer &operator^=(const T &value) {
    return combine(value);
  }
  template <class Self = Operation, if_operation<plus, Self> = 0> reducer &operator++() {
    return combine(T(1));
  }
  template <class Self = Operation, if_operation<plus, Self> = 0> void operator++(int) { ++*this; }

private:
  friend auto &partial_of(reducer &whole, std::size_t) { return whole.m_partial; }

  const combiner &m_join;
  typename combiner::partial m_partial;
};

template <class T, class Operation, std::size_t Extent, bool HasIdentity>
class reducer<T, Operation, 1, Extent, HasIdentity> {
  using element = reducer<T, Operation, 0, 1, HasIdentity>;

public:
  using value_type = T;
  using binary_operation = Operation;
  static constexpr int dimensions = 1;

  explicit reducer(const detail::combiner<T, Operation, HasIdentity> &join) {
    for (element &each : m_elements)
      new (&each) element(join);
  }

  element &operator[](std::size_t index) { return m_elements[index]; }

  template <bool Known = HasIdentity, std::enable_if_t<Known, int> = 0> T identity() const {
    return m_elements[0].identity();
  }

private:
  friend auto &partial_of(reducer &whole, std::size_t index) { return partial_of(whole[index], 0); }

  union {
    element m_elements[Extent];
  };
};

} // namespace sycl
