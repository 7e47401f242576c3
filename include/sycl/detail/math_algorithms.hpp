// The functions that the C library lacks, or that libclc computes too roughly. T is float or
// double.
#pragma once

#include <tandem/abi/builtins.h>

#include <initializer_list>
#include <limits>
#include <type_traits>

namespace sycl::detail::math {

#define TANDEM_LIBM(name)                                                                          \
  template <typename T, typename... Others> T name(T x, Others... others) noexcept {               \
    if constexpr (std::is_same_v<T, float>)                                                        \
      return __builtin_##name##f(x, others...);                                                    \
    else                                                                                           \
      return __builtin_##name(x, others...);                                                       \
  }
TANDEM_LIBM(acos)
TANDEM_LIBM(asin)
TANDEM_LIBM(atan)
TANDEM_LIBM(atan2)
TANDEM_LIBM(copysign)
TANDEM_LIBM(cos)
TANDEM_LIBM(exp)
TANDEM_LIBM(fabs)
TANDEM_LIBM(floor)
TANDEM_LIBM(fma)
TANDEM_LIBM(fmax)
TANDEM_LIBM(fmin)
TANDEM_LIBM(fmod)
TANDEM_LIBM(log)
TANDEM_LIBM(pow)
TANDEM_LIBM(rint)
TANDEM_LIBM(sin)
TANDEM_LIBM(sqrt)
TANDEM_LIBM(tan)
TANDEM_LIBM(trunc)
#undef TANDEM_LIBM

template <typename T> inline constexpr T pi = T(3.14159265358979323846);
template <typename T> inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();
template <typename T> inline constexpr T infinity = std::numeric_limits<T>::infinity();

template <typename T> T acospi(T x) noexcept { return acos(x) / pi<T>; }
template <typename T> T asinpi(T x) noexcept { return asin(x) / pi<T>; }
template <typename T> T atanpi(T x) noexcept { return atan(x) / pi<T>; }
template <typename T> T atan2pi(T y, T x) noexcept { return atan2(y, x) / pi<T>; }
template <typename T> T rsqrt(T x) noexcept {
#if __has_cpp_attribute(tandem::kernel_attribute) // host code must build without the plugin too
  if constexpr (std::is_same_v<T, float>)
    if (__tandem_target() == TANDEM_TARGET_CPU)
      return __tandem_approximate(TANDEM_APPROXIMATE_RSQRT, x);
#endif
  return 1 / sqrt(x);
}

/// |x| as `quadrant` halves (modulo 4) plus `rest`, at most a quarter. The reduction is exact.
template <typename T> struct half_turns {
  explicit half_turns(T x) noexcept {
    const T magnitude = fabs(x);
    const T within_turn = magnitude - 2 * floor(magnitude / 2);
    const T halves = rint(2 * within_turn);
    rest = within_turn - halves / 2;
    quadrant = __builtin_isfinite(x) ? static_cast<int>(halves) % 4 : 0;
  }
  /// The sine of this angle plus `shift` quadrants. A zero is positive.
  T sine(int shift) const noexcept {
    const int total = quadrant + shift;
    const T value = total % 2 == 0 ? sin(pi<T> * rest) : cos(pi<T> * rest);
    return (total & 2) == 0 ? value : 0 - value;
  }

  T rest;
  int quadrant;
};

template <typename T> T sinpi(T x) noexcept { return copysign(T(1), x) * half_turns<T>(x).sine(0); }
template <typename T> T cospi(T x) noexcept { return half_turns<T>(x).sine(1); }
template <typename T> T tanpi(T x) noexcept {
  const half_turns<T> angle(x);
  const T tangent = tan(pi<T> * angle.rest);
  T value = angle.quadrant % 2 == 0 ? tangent : -1 / tangent;
  if (angle.rest == 0) // the signs of the zeros and poles are those of sinpi / cospi
    value = copysign(value, angle.quadrant < 2 ? T(1) : T(-1));
  return copysign(T(1), x) * value;
}

template <typename T> T maxmag(T x, T y) noexcept {
  if (fabs(x) > fabs(y))
    return x;
  return fabs(y) > fabs(x) ? y : fmax(x, y);
}
template <typename T> T minmag(T x, T y) noexcept {
  if (fabs(x) < fabs(y))
    return x;
  return fabs(y) < fabs(x) ? y : fmin(x, y);
}

template <typename T> T powr(T x, T y) noexcept {
  const bool indeterminate =
      (y == 0 && (x == 0 || __builtin_isinf(x))) || (x == 1 && __builtin_isinf(y));
  if (x < 0 || indeterminate || __builtin_isunordered(x, y))
    return not_a_number<T>;
  return pow(fabs(x), y);
}

template <typename T> T pown(T x, int n) noexcept {
  if (__builtin_constant_p(n) && n >= 0 && n <= 4) // within 3 ulp, and far quicker
    return (n & 1 ? x : 1) * (n & 2 ? x * x : 1) * (n & 4 ? (x * x) * (x * x) : 1);
  T magnitude = 0;
  if (std::is_same_v<T, double> || (n > -(1 << 24) && n < 1 << 24)) {
    magnitude = pow(fabs(x), T(n));
  } else { // a float holds each part of n exactly
    magnitude = pow(fabs(x), T(n - n % 256)) * pow(fabs(x), T(n % 256));
  }
  return n % 2 == 0 ? magnitude : copysign(magnitude, x);
}

template <typename T> T rootn(T x, int n) noexcept {
  if (n == 0 || (x < 0 && n % 2 == 0))
    return not_a_number<T>;
  const T exponent = 1 / T(n);
  T root = pow(fabs(x), exponent);
  // The exponent is off by a rounding, which the logarithm of the root magnifies.
  if (root > 0 && root < infinity<T>) {
    const T shortfall = fma(-exponent, T(n), T(1));
    root = fma(root, shortfall * log(root), root);
  }
  return n % 2 == 0 ? root : copysign(root, x);
}

/// Gamma of a positive x, as two factors that are finite even where their product is not.
template <typename T> struct gamma_factors {
  explicit gamma_factors(T x) noexcept {
    // Stirling's series needs a large argument z, and gamma(x + 1) = x gamma(x) gets there.
    T z = x;
    T shift = 0;
    T product = 1;
    for (; z < (std::is_same_v<T, float> ? 4 : 10); z = x + ++shift) // NOLINT(*-loop-counter)
      product *= z;
    const T r = 1 / (z * z);
    T series = T(1.0 / 156);
    for (const T term : {T(-691.0 / 360360), T(1.0 / 1188), T(-1.0 / 1680), T(1.0 / 1260),
                         T(-1.0 / 360), T(1.0 / 12)})
      series = series * r + term;
    const T lost = x - (z - shift); // in rounding z
    const T correction = exp(series / z + lost * log(z));
    first = pow(z, z / 2 - T(0.25));
    second = first * exp(-z) * correction * T(2.5066282746310005024) / product;
  }

  T first;
  T second;
};

template <typename T> T tgamma(T x) noexcept {
  constexpr T beyond = std::is_same_v<T, float> ? 44 : 190; // overflows, or underflows if negative
  if (x < 0 && x == floor(x))
    return not_a_number<T>;
  if (!(fabs(x) >= std::numeric_limits<T>::epsilon() / 4)) // with the zeros and NaN
    return 1 / x;
  if (fabs(x) > beyond)
    return x > 0 ? infinity<T> : 0 * sinpi(x);
  const gamma_factors<T> gamma(fabs(x));
  if (x > 0)
    return gamma.first * gamma.second;
  return -pi<T> / (x * sinpi(x)) / gamma.second / gamma.first;
}

/// The remainder, and the sign and low seven bits of the quotient, where C promises only three.
template <typename T> T remquo(T x, T y, int &quotient) noexcept {
  quotient = 0;
  if (!__builtin_isfinite(x) || __builtin_isnan(y) || y == 0)
    return not_a_number<T>;
  const T divisor = fabs(y);
  T rest = fmod(fabs(x), 128 * divisor); // an overflow to infinity leaves x, rightly
  for (int bit = 64; bit > 0; bit /= 2) {
    const T multiple = T(bit) * divisor;
    if (rest >= multiple) {
      rest -= multiple;
      quotient += bit;
    }
  }
  if (rest > divisor - rest || (rest == divisor - rest && quotient % 2 == 1)) {
    rest -= divisor;
    quotient = (quotient + 1) % 128;
  }
  if (__builtin_signbit(x) != __builtin_signbit(y))
    quotient = -quotient;
  return copysign(T(1), x) * rest;
}

} // namespace sycl::detail::math
