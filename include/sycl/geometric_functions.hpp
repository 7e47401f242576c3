#pragma once

#include <sycl/math_pointer_functions.hpp>
#include <sycl/native_functions.hpp>

namespace sycl {
namespace detail {

template <typename T> using floating_element = scalar_t<any_floating<T>>;

template <typename T, typename Value, typename Step>
Value accumulate(const T &point, Value value, Step step) {
#pragma unroll
  for (int i = 0; i < (is_vector<T> ? int(shape<T>::size) : 1); ++i)
    value = step(value, element_at(point, i), i);
  return value;
}

/// The dot product, in float for half.
template <typename T, typename U> widened<scalar_t<T>> wide_dot(const T &a, const U &b) {
  using number = widened<scalar_t<T>>;
  // Negative zero is the identity that the optimiser may drop.
  return detail::accumulate(a, number(-0.0), [&](number sum, number x, int i) {
    return sum + x * number(element_at(b, i));
  });
}

/// A point in a wide enough type, multiplied by a power of two, `factor`, so that the sum of its
/// squares neither overflows nor loses bits to underflow.
template <typename T> struct scaled_point {
  using number = widened<scalar_t<T>>;

  explicit scaled_point(const T &original)
      : point(map<reshaped<T, number>>([](number x) { return x; }, original)),
        squares(wide_dot(point, point)) {
    using limits = std::numeric_limits<number>;
    constexpr number large = sizeof(number) == 4 ? 0x1p90 : 0x1p600;
    if (squares > limits::max())
      factor = 1 / large;
    else if (squares < limits::min() / limits::epsilon())
      factor = large;
    else
      return;
    point = point * factor;
    squares = wide_dot(point, point);
  }

  reshaped<T, number> point;
  number squares;
  number factor = 1;
};

} // namespace detail

template <typename T, typename U> detail::floating_element<T> dot(const T &p0, const U &p1) {
  static_assert(detail::shape<T>::size == detail::shape<U>::size, "the points differ in size");
  return detail::wide_dot(p0, p1);
}

/// The fourth element, if there is one, is zero.
template <typename T, typename U> detail::floating_vector<T, U> cross(const T &p0, const U &p1) {
  static_assert(detail::shape<T>::size == 3 || detail::shape<T>::size == 4,
                "cross takes points of 3 or 4 elements");
  using number = detail::widened<detail::scalar_t<T>>;
  return detail::generate<detail::plain<T>>([&](int i) -> number {
    const int j = (i + 1) % 3;
    const int k = (i + 2) % 3;
    return i == 3 ? 0 : number(p0[j]) * p1[k] - number(p0[k]) * p1[j];
  });
}

template <typename T> detail::floating_element<T> length(const T &p) {
  const detail::scaled_point<T> scaled(p);
  const auto root = sycl::sqrt(scaled.squares);
  return scaled.factor == 1 ? root : root / scaled.factor;
}
template <typename T, typename U> detail::floating_element<T> distance(const T &p0, const U &p1) {
  return sycl::length(p0 - p1);
}

/// A zero point stays as it is. Infinite elements count as 1, and the others then as 0.
template <typename T> detail::any_floating<T> normalize(const T &p) {
  detail::scaled_point<T> scaled(p);
  using number = decltype(scaled.squares);
  if (__builtin_isinf(scaled.squares)) {
    scaled.point = detail::map<decltype(scaled.point)>(
        [](number x) { return sycl::copysign(number(__builtin_isinf(x) ? 1 : 0), x); },
        scaled.point);
    scaled.squares = detail::wide_dot(scaled.point, scaled.point);
  }
  const number factor = scaled.squares == 0 ? 1 : sycl::rsqrt(scaled.squares);
  return detail::map<detail::plain<T>>([&](number x) { return x * factor; }, scaled.point);
}

template <typename T> detail::floating_element<T> fast_length(const T &p) {
  return native::sqrt(detail::wide_dot(p, p));
}
template <typename T, typename U>
detail::floating_element<T> fast_distance(const T &p0, const U &p1) {
  return sycl::fast_length(p0 - p1);
}
template <typename T> detail::any_floating<T> fast_normalize(const T &p) {
  const auto squares = detail::wide_dot(p, p);
  return p * detail::scalar_t<T>(squares == 0 ? 1 : native::rsqrt(squares));
}

} // namespace sycl
