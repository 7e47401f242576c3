// Comparisons and selection. Truth is `true` for scalars and marray, and all bits set for vec.
#pragma once

#include <sycl/detail/vector_operators.hpp>
#include <sycl/math_functions.hpp>

namespace sycl {
namespace detail {

template <typename T> constexpr bool top_bit(T x) noexcept {
  return sycl::bit_cast<signed_of_size<sizeof(T)>>(x) < 0;
}

/// Counts the elements that `any` and `all` take as true.
template <typename T> constexpr size_t count_true(const T &x) {
  size_t count = 0;
  for (int i = 0; i < (is_vector<T> ? int(shape<T>::size) : 1); ++i)
    count += std::is_same_v<scalar_t<T>, bool> ? element_at(x, i) != 0 : top_bit(element_at(x, i));
  return count;
}

} // namespace detail

#define TANDEM_OTHER_TESTS(name)                                                                   \
  template <typename... T, detail::if_by_half<T...> = 0> bool name(T... x) {                       \
    return name([](half converted) { return converted; }(x)...);                                   \
  }                                                                                                \
  template <typename T, typename... Others>                                                        \
  detail::truth_of<detail::floating_vector<T, Others...>> name(const T &x,                         \
                                                               const Others &...others) {          \
    return detail::map_test<T>(                                                                    \
        [](auto... scalars) { return name(static_cast<detail::scalar_t<T>>(scalars)...); }, x,     \
        others...);                                                                                \
  }
// A half converts to float exactly.
#define TANDEM_TEST_1(name, value)                                                                 \
  TANDEM_SCALAR_FUNCTION bool name(float x) noexcept { return value; }                             \
  TANDEM_SCALAR_FUNCTION bool name(double x) noexcept { return value; }                            \
  TANDEM_OTHER_TESTS(name)
#define TANDEM_TEST_2(name, value)                                                                 \
  TANDEM_SCALAR_FUNCTION bool name(float x, float y) noexcept { return value; }                    \
  TANDEM_SCALAR_FUNCTION bool name(double x, double y) noexcept { return value; }                  \
  TANDEM_OTHER_TESTS(name)

TANDEM_TEST_2(isequal, x == y)
TANDEM_TEST_2(isnotequal, x != y)
TANDEM_TEST_2(isgreater, x > y)
TANDEM_TEST_2(isgreaterequal, x >= y)
TANDEM_TEST_2(isless, x < y)
TANDEM_TEST_2(islessequal, x <= y)
TANDEM_TEST_2(islessgreater, __builtin_islessgreater(x, y))
TANDEM_TEST_2(isordered, !__builtin_isunordered(x, y))
TANDEM_TEST_2(isunordered, __builtin_isunordered(x, y))
TANDEM_TEST_1(isfinite, __builtin_isfinite(x))
TANDEM_TEST_1(isinf, __builtin_isinf(x))
TANDEM_TEST_1(isnan, __builtin_isnan(x))
TANDEM_TEST_1(signbit, detail::top_bit(x))
TANDEM_SCALAR_FUNCTION bool isnormal(half x) noexcept {
  return __builtin_isnormal(sycl::bit_cast<_Float16>(x));
}
TANDEM_TEST_1(isnormal, __builtin_isnormal(x))

#undef TANDEM_TEST_2
#undef TANDEM_TEST_1
#undef TANDEM_OTHER_TESTS

/// Whether any element is `true` or, for integers, has its top bit set.
template <typename T, detail::require<std::is_integral_v<detail::scalar_t<T>>> = 0>
constexpr std::conditional_t<detail::is_vec<T>, int, bool> any(const T &x) {
  return detail::count_true(x) > 0;
}
template <typename T, detail::require<std::is_integral_v<detail::scalar_t<T>>> = 0>
constexpr std::conditional_t<detail::is_vec<T>, int, bool> all(const T &x) {
  return detail::count_true(x) >= (detail::is_vector<T> ? detail::shape<T>::size : 1);
}

/// Each bit from `b` where that bit of `c` is set, else from `a`.
template <typename A, typename B, typename C,
          detail::require<detail::is_number<detail::scalar_t<A>>> = 0>
constexpr detail::plain<A> bitselect(const A &a, const B &b, const C &c) {
  using number = detail::scalar_t<A>;
  using bits = detail::bits_of<number>;
  const auto blend = [](number x, number y, number mask) {
    const auto from_y = sycl::bit_cast<bits>(mask);
    return sycl::bit_cast<number>(
        bits((sycl::bit_cast<bits>(x) & ~from_y) | (sycl::bit_cast<bits>(y) & from_y)));
  };
  return detail::map<detail::plain<A>>(blend, a, b, c);
}

/// Each element from `b` where that of `c` is true (in a vec: has its top bit set), else from `a`.
template <typename A, typename B, typename C,
          detail::require<detail::is_number<detail::scalar_t<A>>> = 0>
constexpr detail::plain<A> select(const A &a, const B &b, const C &c) {
  using number = detail::scalar_t<A>;
  const auto pick = [](number x, number y, auto condition) {
    if constexpr (detail::is_vec<A> && detail::is_vec<C>)
      return detail::top_bit(condition) ? y : x;
    else
      return condition ? y : x;
  };
  return detail::map<detail::plain<A>>(pick, a, b, c);
}

} // namespace sycl
