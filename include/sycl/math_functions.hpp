// The maths functions, within OpenCL's error limits. Half precision is computed in float.
#pragma once

#include <sycl/detail/elementwise.hpp>
#include <sycl/detail/math_algorithms.hpp>

#include <cmath> // SYCL programs expect its macros and std::sqrt to come with sycl.hpp

namespace sycl {

#define TANDEM_MATH_1(name, for_float, for_double)                                                 \
  TANDEM_SCALAR_FUNCTION float name(float x) noexcept { return for_float(x); }                     \
  TANDEM_SCALAR_FUNCTION double name(double x) noexcept { return for_double(x); }                  \
  TANDEM_SCALAR_FUNCTION half name(half x) noexcept { return for_float(float(x)); }                \
  TANDEM_VECTOR_FUNCTION(floating_vector, name)
#define TANDEM_MATH_2(name, for_float, for_double)                                                 \
  TANDEM_SCALAR_FUNCTION float name(float x, float y) noexcept { return for_float(x, y); }         \
  TANDEM_SCALAR_FUNCTION double name(double x, double y) noexcept { return for_double(x, y); }     \
  TANDEM_SCALAR_FUNCTION half name(half x, half y) noexcept {                                      \
    return for_float(float(x), float(y));                                                          \
  }                                                                                                \
  TANDEM_VECTOR_FUNCTION(floating_vector, name)
#define TANDEM_MATH_WITH_INT(name, for_float, for_double)                                          \
  TANDEM_SCALAR_FUNCTION float name(float x, int n) noexcept { return for_float(x, n); }           \
  TANDEM_SCALAR_FUNCTION double name(double x, int n) noexcept { return for_double(x, n); }        \
  TANDEM_SCALAR_FUNCTION half name(half x, int n) noexcept { return for_float(float(x), n); }      \
  template <typename T, typename N, detail::require<detail::accompanies<T, N, int>> = 0>           \
  detail::floating_vector<T> name(const T &x, const N &n) {                                        \
    return detail::map<detail::plain<T>>([](auto a, int b) { return name(a, b); }, x, n);          \
  }
#define TANDEM_FROM_LIBM(form, name) form(name, __builtin_##name##f, __builtin_##name)
#define TANDEM_OUR_OWN(form, name) form(name, detail::math::name, detail::math::name)

TANDEM_FROM_LIBM(TANDEM_MATH_1, acos)
TANDEM_FROM_LIBM(TANDEM_MATH_1, acosh)
TANDEM_FROM_LIBM(TANDEM_MATH_1, asin)
TANDEM_FROM_LIBM(TANDEM_MATH_1, asinh)
TANDEM_FROM_LIBM(TANDEM_MATH_1, atan)
TANDEM_FROM_LIBM(TANDEM_MATH_1, atanh)
TANDEM_FROM_LIBM(TANDEM_MATH_1, cbrt)
TANDEM_FROM_LIBM(TANDEM_MATH_1, ceil)
TANDEM_FROM_LIBM(TANDEM_MATH_1, cos)
TANDEM_FROM_LIBM(TANDEM_MATH_1, cosh)
TANDEM_FROM_LIBM(TANDEM_MATH_1, erf)
TANDEM_FROM_LIBM(TANDEM_MATH_1, erfc)
TANDEM_FROM_LIBM(TANDEM_MATH_1, exp)
TANDEM_FROM_LIBM(TANDEM_MATH_1, exp2)
TANDEM_FROM_LIBM(TANDEM_MATH_1, exp10)
TANDEM_FROM_LIBM(TANDEM_MATH_1, expm1)
TANDEM_FROM_LIBM(TANDEM_MATH_1, fabs)
TANDEM_FROM_LIBM(TANDEM_MATH_1, floor)
TANDEM_FROM_LIBM(TANDEM_MATH_1, lgamma)
TANDEM_FROM_LIBM(TANDEM_MATH_1, log)
TANDEM_FROM_LIBM(TANDEM_MATH_1, log2)
TANDEM_FROM_LIBM(TANDEM_MATH_1, log10)
TANDEM_FROM_LIBM(TANDEM_MATH_1, log1p)
TANDEM_FROM_LIBM(TANDEM_MATH_1, logb)
TANDEM_FROM_LIBM(TANDEM_MATH_1, rint)
TANDEM_FROM_LIBM(TANDEM_MATH_1, round)
TANDEM_FROM_LIBM(TANDEM_MATH_1, sin)
TANDEM_FROM_LIBM(TANDEM_MATH_1, sinh)
TANDEM_FROM_LIBM(TANDEM_MATH_1, sqrt)
TANDEM_FROM_LIBM(TANDEM_MATH_1, tan)
TANDEM_FROM_LIBM(TANDEM_MATH_1, tanh)
TANDEM_FROM_LIBM(TANDEM_MATH_1, trunc)

TANDEM_OUR_OWN(TANDEM_MATH_1, acospi)
TANDEM_OUR_OWN(TANDEM_MATH_1, asinpi)
TANDEM_OUR_OWN(TANDEM_MATH_1, atanpi)
TANDEM_OUR_OWN(TANDEM_MATH_1, cospi)
TANDEM_OUR_OWN(TANDEM_MATH_1, rsqrt)
TANDEM_OUR_OWN(TANDEM_MATH_1, sinpi)
TANDEM_OUR_OWN(TANDEM_MATH_1, tanpi)
TANDEM_OUR_OWN(TANDEM_MATH_1, tgamma)

TANDEM_FROM_LIBM(TANDEM_MATH_2, atan2)
TANDEM_FROM_LIBM(TANDEM_MATH_2, copysign)
TANDEM_FROM_LIBM(TANDEM_MATH_2, fdim)
TANDEM_FROM_LIBM(TANDEM_MATH_2, fmax)
TANDEM_FROM_LIBM(TANDEM_MATH_2, fmin)
TANDEM_FROM_LIBM(TANDEM_MATH_2, fmod)
TANDEM_FROM_LIBM(TANDEM_MATH_2, hypot)
TANDEM_FROM_LIBM(TANDEM_MATH_2, pow)
TANDEM_FROM_LIBM(TANDEM_MATH_2, remainder)

TANDEM_OUR_OWN(TANDEM_MATH_2, atan2pi)
TANDEM_OUR_OWN(TANDEM_MATH_2, maxmag)
TANDEM_OUR_OWN(TANDEM_MATH_2, minmag)
TANDEM_OUR_OWN(TANDEM_MATH_2, powr)

TANDEM_FROM_LIBM(TANDEM_MATH_WITH_INT, ldexp)

TANDEM_OUR_OWN(TANDEM_MATH_WITH_INT, pown)
TANDEM_OUR_OWN(TANDEM_MATH_WITH_INT, rootn)

#undef TANDEM_OUR_OWN
#undef TANDEM_FROM_LIBM
#undef TANDEM_MATH_WITH_INT
#undef TANDEM_MATH_2
#undef TANDEM_MATH_1

TANDEM_SCALAR_FUNCTION float fma(float a, float b, float c) noexcept {
  return __builtin_fmaf(a, b, c);
}
TANDEM_SCALAR_FUNCTION double fma(double a, double b, double c) noexcept {
  return __builtin_fma(a, b, c);
}
TANDEM_SCALAR_FUNCTION half fma(half a, half b, half c) noexcept {
  return __builtin_elementwise_fma(sycl::bit_cast<_Float16>(a), sycl::bit_cast<_Float16>(b),
                                   sycl::bit_cast<_Float16>(c));
}
TANDEM_VECTOR_FUNCTION(floating_vector, fma)

TANDEM_SCALAR_FUNCTION float mad(float a, float b, float c) noexcept { return a * b + c; }
TANDEM_SCALAR_FUNCTION double mad(double a, double b, double c) noexcept { return a * b + c; }
TANDEM_SCALAR_FUNCTION half mad(half a, half b, half c) noexcept {
  return float(a) * float(b) + float(c);
}
TANDEM_VECTOR_FUNCTION(floating_vector, mad)

namespace detail {

template <typename T> using bits_of = std::make_unsigned_t<signed_of_size<sizeof(T)>>;

template <typename T> T next_after(T from, T to) noexcept {
  using bits = bits_of<T>;
  if (from != from || to != to)
    return from + to;
  if (from == to)
    return to;
  if (from == 0)
    return to < 0 ? -sycl::bit_cast<T>(bits(1)) : sycl::bit_cast<T>(bits(1));
  const bool outwards = (from < to) == (from > 0);
  return sycl::bit_cast<T>(bits(sycl::bit_cast<bits>(from) + (outwards ? bits(1) : bits(-1))));
}

template <typename Code>
using nan_type = std::conditional_t<sizeof(Code) == 2, half,
                                    std::conditional_t<sizeof(Code) == 4, float, double>>;

} // namespace detail

TANDEM_SCALAR_FUNCTION float nextafter(float x, float y) noexcept {
  return detail::next_after(x, y);
}
TANDEM_SCALAR_FUNCTION double nextafter(double x, double y) noexcept {
  return detail::next_after(x, y);
}
TANDEM_SCALAR_FUNCTION half nextafter(half x, half y) noexcept { return detail::next_after(x, y); }
TANDEM_VECTOR_FUNCTION(floating_vector, nextafter)

TANDEM_SCALAR_FUNCTION int ilogb(float x) noexcept { return __builtin_ilogbf(x); }
TANDEM_SCALAR_FUNCTION int ilogb(double x) noexcept { return __builtin_ilogb(x); }
template <typename T, detail::if_by_half<T> = 0> int ilogb(T x) {
  const half converted = x;
  return sycl::ilogb(converted);
}
template <typename T> detail::reshaped<detail::floating_vector<T>, int> ilogb(const T &x) {
  return detail::map<detail::reshaped<T, int>>([](auto a) { return ilogb(a); }, x);
}

/// A quiet NaN of the code's size, with as much of the code as fits in its significand.
template <typename T, typename Code = detail::scalar_t<T>,
          detail::require<std::is_unsigned_v<Code> && (sizeof(Code) > 1)> = 0>
detail::reshaped<T, detail::nan_type<Code>> nan(const T &code) {
  using number = detail::nan_type<Code>;
  using limits = std::numeric_limits<number>;
  return detail::map<detail::reshaped<T, number>>(
      [](Code bits) {
        const Code payload = bits & ((Code(1) << (limits::digits - 1)) - 1);
        return sycl::bit_cast<number>(Code(sycl::bit_cast<Code>(limits::quiet_NaN()) | payload));
      },
      code);
}
TANDEM_SCALAR_FUNCTION half nan(std::uint16_t code) noexcept {
  return sycl::nan<std::uint16_t>(code);
}
TANDEM_SCALAR_FUNCTION float nan(std::uint32_t code) noexcept {
  return sycl::nan<std::uint32_t>(code);
}
TANDEM_SCALAR_FUNCTION double nan(std::uint64_t code) noexcept {
  return sycl::nan<std::uint64_t>(code);
}

} // namespace sycl
