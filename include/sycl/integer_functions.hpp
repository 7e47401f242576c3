// OpenCL's integer functions. min, max and clamp are in common_functions.hpp.
#pragma once

#include <sycl/common_functions.hpp>

namespace sycl {
namespace detail {

template <typename T> using integer = std::enable_if_t<is_integer<T>, T>;
template <typename T> inline constexpr int bit_width = sizeof(T) * 8;

template <typename T> constexpr auto as_unsigned(T x) noexcept {
  return static_cast<std::make_unsigned_t<T>>(x);
}

/// An integer with twice the bits of T and the same signedness.
template <typename T, typename Signed = signed_of_size<2 * sizeof(T)>>
using doubled = std::conditional_t<
    sizeof(T) == 8, std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>,
    std::conditional_t<std::is_signed_v<T>, Signed, std::make_unsigned_t<Signed>>>;

} // namespace detail

// An unnamed pack takes the specification's further template arguments.
template <typename T, typename...>
constexpr detail::integer<T> abs_diff(T x, detail::same<T> y) noexcept {
  return T(detail::as_unsigned(sycl::max(x, y)) - detail::as_unsigned(sycl::min(x, y)));
}
template <typename T> constexpr detail::integer<T> abs(T x) noexcept {
  return sycl::abs_diff(x, T(0));
}

template <typename T, typename...>
constexpr detail::integer<T> add_sat(T x, detail::same<T> y) noexcept {
  T sum = 0;
  if (!__builtin_add_overflow(x, y, &sum))
    return sum;
  return y > 0 ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
}
template <typename T, typename...>
constexpr detail::integer<T> sub_sat(T x, detail::same<T> y) noexcept {
  T difference = 0;
  if (!__builtin_sub_overflow(x, y, &difference))
    return difference;
  return y > 0 ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
}
template <typename T, typename...>
constexpr detail::integer<T> hadd(T x, detail::same<T> y) noexcept {
  return T((x >> 1) + (y >> 1) + (x & y & 1));
}
template <typename T, typename...>
constexpr detail::integer<T> rhadd(T x, detail::same<T> y) noexcept {
  return T((x >> 1) + (y >> 1) + ((x | y) & 1));
}

template <typename T> constexpr detail::integer<T> clz(T x) noexcept {
  return T(__builtin_clzg(detail::as_unsigned(x), detail::bit_width<T>));
}
template <typename T> constexpr detail::integer<T> ctz(T x) noexcept {
  return T(__builtin_ctzg(detail::as_unsigned(x), detail::bit_width<T>));
}
template <typename T> constexpr detail::integer<T> popcount(T x) noexcept {
  return T(__builtin_popcountg(detail::as_unsigned(x)));
}
/// Rotates to the left, by `count` modulo the number of bits.
template <typename T, typename...>
constexpr detail::integer<T> rotate(T x, detail::same<T> count) noexcept {
  constexpr unsigned mask = detail::bit_width<T> - 1;
  const auto bits = detail::as_unsigned(x);
  const auto shift = static_cast<unsigned>(detail::as_unsigned(count));
  return T(bits << (shift & mask) | bits >> (-shift & mask));
}

template <typename T, typename...>
constexpr detail::integer<T> mul_hi(T x, detail::same<T> y) noexcept {
  return T(detail::doubled<T>(x) * y >> detail::bit_width<T>);
}
template <typename T, typename...>
constexpr detail::integer<T> mad_hi(T a, detail::same<T> b, detail::same<T> c) noexcept {
  return T(detail::as_unsigned(sycl::mul_hi(a, b)) + detail::as_unsigned(c));
}
template <typename T, typename...>
constexpr detail::integer<T> mad_sat(T a, detail::same<T> b, detail::same<T> c) noexcept {
  using limits = std::numeric_limits<T>;
  const detail::doubled<T> exact = detail::doubled<T>(a) * b + c;
  if (exact > limits::max())
    return limits::max();
  return exact < limits::min() ? limits::min() : T(exact);
}
/// A full multiplication, which current hardware does as quickly.
template <typename T, typename...>
constexpr detail::integer<T> mul24(T x, detail::same<T> y) noexcept {
  return T(detail::as_unsigned(x) * detail::as_unsigned(y));
}
template <typename T, typename...>
constexpr detail::integer<T> mad24(T x, detail::same<T> y, detail::same<T> z) noexcept {
  return T(detail::as_unsigned(sycl::mul24(x, y)) + detail::as_unsigned(z));
}

TANDEM_VECTOR_FUNCTION(integer_vector, abs)
TANDEM_VECTOR_FUNCTION(integer_vector, abs_diff)
TANDEM_VECTOR_FUNCTION(integer_vector, add_sat)
TANDEM_VECTOR_FUNCTION(integer_vector, sub_sat)
TANDEM_VECTOR_FUNCTION(integer_vector, hadd)
TANDEM_VECTOR_FUNCTION(integer_vector, rhadd)
TANDEM_VECTOR_FUNCTION(integer_vector, clz)
TANDEM_VECTOR_FUNCTION(integer_vector, ctz)
TANDEM_VECTOR_FUNCTION(integer_vector, popcount)
TANDEM_VECTOR_FUNCTION(integer_vector, rotate)
TANDEM_VECTOR_FUNCTION(integer_vector, mul_hi)
TANDEM_VECTOR_FUNCTION(integer_vector, mad_hi)
TANDEM_VECTOR_FUNCTION(integer_vector, mad_sat)
TANDEM_VECTOR_FUNCTION(integer_vector, mul24)
TANDEM_VECTOR_FUNCTION(integer_vector, mad24)

template <typename High, typename Low, typename T = detail::scalar_t<High>,
          detail::require<detail::is_integer<T> && (sizeof(T) < 8)> = 0>
constexpr detail::reshaped<High, detail::doubled<T>> upsample(const High &hi, const Low &lo) {
  using bits = std::make_unsigned_t<detail::doubled<T>>;
  return detail::map<detail::reshaped<High, detail::doubled<T>>>(
      [](T upper, std::make_unsigned_t<T> lower) {
        return bits(detail::as_unsigned(upper)) << detail::bit_width<T> | lower;
      },
      hi, lo);
}

/// Not in the specification, but widely used.
template <typename T, detail::require<detail::is_floating<detail::scalar_t<T>>> = 0>
detail::plain<T> abs(const T &x) {
  return sycl::fabs(x);
}

} // namespace sycl
