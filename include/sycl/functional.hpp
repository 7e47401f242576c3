// The function objects of reductions and group algorithms, and their identities.
#pragma once

#include <sycl/half.hpp>

#include <functional>

namespace sycl {

// The standard's own, so that programs which pass std::plus get the same identities.
using std::bit_and;
using std::bit_or;
using std::bit_xor;
using std::multiplies;
using std::plus;

// These return T where the standard's return bool, which matters for vec.
template <typename T = void> struct logical_and {
  constexpr T operator()(const T &x, const T &y) const { return x && y; }
};
template <> struct logical_and<void> : std::logical_and<void> {};

template <typename T = void> struct logical_or {
  constexpr T operator()(const T &x, const T &y) const { return x || y; }
};
template <> struct logical_or<void> : std::logical_or<void> {};

namespace detail {

/// Whether T is a vec or an marray, whose operators work on each element.
template <typename T> inline constexpr bool is_elementwise = false;

/// `y` where `prefer_y(x, y)`, else `x`.
template <typename T, typename Compare> constexpr T choose(T x, const T &y, Compare prefer_y) {
  if constexpr (is_elementwise<T>) {
    for (int i = 0; i < static_cast<int>(T::size()); ++i)
      x[i] = choose(x[i], y[i], prefer_y);
    return x;
  } else {
    return prefer_y(x, y) ? y : x;
  }
}

} // namespace detail

template <typename T = void> struct minimum {
  constexpr T operator()(const T &x, const T &y) const {
    return detail::choose(x, y, [](const auto &a, const auto &b) { return b < a; });
  }
};
template <> struct minimum<void> {
  using is_transparent = void;
  template <typename T, typename U> constexpr auto operator()(const T &x, const U &y) const {
    return minimum<std::common_type_t<T, U>>()(x, y);
  }
};

template <typename T = void> struct maximum {
  constexpr T operator()(const T &x, const T &y) const {
    return detail::choose(x, y, [](const auto &a, const auto &b) { return a < b; });
  }
};
template <> struct maximum<void> {
  using is_transparent = void;
  template <typename T, typename U> constexpr auto operator()(const T &x, const U &y) const {
    return maximum<std::common_type_t<T, U>>()(x, y);
  }
};

namespace detail {

template <typename T, typename = void> struct element_of {
  using type = T;
};
template <typename T> struct element_of<T, std::enable_if_t<is_elementwise<T>>> {
  using type = typename T::value_type;
};
template <typename T> using element_t = typename element_of<T>::type;

template <typename T>
inline constexpr bool is_number = std::is_arithmetic_v<T> || std::is_same_v<T, half>;

template <template <typename> class Family, typename Operation, typename T>
inline constexpr bool is_operation =
    std::is_same_v<Operation, Family<T>> || std::is_same_v<Operation, Family<const T>> ||
    std::is_same_v<Operation, Family<void>>;

/// The identity of one element of T, or nothing if none is known.
template <typename Operation, typename T> constexpr auto element_identity() {
  using element = element_t<T>;
  using limits = std::numeric_limits<std::conditional_t<is_number<element>, element, int>>;
  constexpr bool integral = std::is_integral_v<element>;
  if constexpr (!is_number<element>)
    return;
  else if constexpr (is_operation<plus, Operation, T> ||
                     (integral &&
                      (is_operation<bit_or, Operation, T> || is_operation<bit_xor, Operation, T>)))
    return element(0);
  else if constexpr (is_operation<multiplies, Operation, T>)
    return element(1);
  else if constexpr (integral && is_operation<bit_and, Operation, T>)
    return static_cast<element>(-1);
  else if constexpr (std::is_same_v<element, bool> && is_operation<logical_and, Operation, T>)
    return true;
  else if constexpr (std::is_same_v<element, bool> && is_operation<logical_or, Operation, T>)
    return false;
  else if constexpr (is_operation<minimum, Operation, T>)
    return integral ? limits::max() : limits::infinity();
  else if constexpr (is_operation<maximum, Operation, T>)
    return integral ? limits::lowest() : element(-limits::infinity());
}

template <typename Operation, typename T,
          typename Element = decltype(element_identity<Operation, T>())>
struct identity_of {
  static constexpr T value = T(element_identity<Operation, T>());
};
template <typename Operation, typename T> struct identity_of<Operation, T, void> {};

} // namespace detail

template <typename BinaryOperation, typename AccumulatorT>
struct known_identity
    : detail::identity_of<std::remove_cv_t<BinaryOperation>, std::remove_cv_t<AccumulatorT>> {};
template <typename BinaryOperation, typename AccumulatorT>
inline constexpr AccumulatorT known_identity_v =
    known_identity<BinaryOperation, AccumulatorT>::value;

template <typename BinaryOperation, typename AccumulatorT>
struct has_known_identity
    : std::bool_constant<
          !std::is_void_v<decltype(detail::element_identity<std::remove_cv_t<BinaryOperation>,
                                                            std::remove_cv_t<AccumulatorT>>())>> {};
template <typename BinaryOperation, typename AccumulatorT>
inline constexpr bool has_known_identity_v =
    has_known_identity<BinaryOperation, AccumulatorT>::value;

} // namespace sycl
