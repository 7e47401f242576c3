// OpenCL's "common" functions, with the integer forms of min, max and clamp.
#pragma once

#include <sycl/math_functions.hpp>

namespace sycl {
namespace detail {

template <typename T, typename U>
using common_number =
    std::enable_if_t<is_number<T> && is_number<U>,
                     std::conditional_t<std::is_same_v<T, U>, T, decltype(T() + U())>>;

template <typename T, typename... Others>
using number_vector =
    std::enable_if_t<is_vector<T> && is_number<scalar_t<T>> && (accompanies<T, Others> && ...),
                     plain<T>>;

} // namespace detail

// Mixed scalars, such as a float and a literal 0, meet in their common type. Having two type
// parameters also lets std::min and std::max win, without ambiguity, where both are visible.
template <typename T, typename U> constexpr detail::common_number<T, U> max(T x, U y) noexcept {
  return maximum<detail::common_number<T, U>>()(x, y);
}
template <typename T, typename U> constexpr detail::common_number<T, U> min(T x, U y) noexcept {
  return minimum<detail::common_number<T, U>>()(x, y);
}
// The empty pack lets any other clamp(T, T, T) win.
template <typename T, typename... None,
          detail::require<detail::is_number<T> && sizeof...(None) == 0> = 0>
constexpr T clamp(T x, T minval, T maxval, None...) noexcept {
  if constexpr (std::is_integral_v<T>)
    return sycl::min(sycl::max(x, minval), maxval);
  else
    return sycl::fmin(sycl::fmax(x, minval), maxval);
}
// The number comes first so that a call such as clamp<half>(x, 0, 1) does not find this one.
template <int = 0, typename T, typename U, typename V,
          typename Result = detail::common_number<T, detail::common_number<U, V>>,
          detail::require<!std::is_same_v<T, U> || !std::is_same_v<T, V>> = 0>
constexpr Result clamp(T x, U minval, V maxval) noexcept {
  return sycl::clamp(Result(x), Result(minval), Result(maxval));
}
TANDEM_VECTOR_FUNCTION(number_vector, max)
TANDEM_VECTOR_FUNCTION(number_vector, min)
TANDEM_VECTOR_FUNCTION(number_vector, clamp)

#define TANDEM_COMMON_FUNCTIONS(T, Wide)                                                           \
  TANDEM_SCALAR_FUNCTION T degrees(T radians) noexcept {                                           \
    return Wide(57.295779513082320877) * radians;                                                  \
  }                                                                                                \
  TANDEM_SCALAR_FUNCTION T radians(T degrees) noexcept {                                           \
    return Wide(0.017453292519943295769) * degrees;                                                \
  }                                                                                                \
  TANDEM_SCALAR_FUNCTION T mix(T x, T y, T a) noexcept { return x + (Wide(y) - x) * a; }           \
  TANDEM_SCALAR_FUNCTION T step(T edge, T x) noexcept { return x < edge ? T(0) : T(1); }           \
  TANDEM_SCALAR_FUNCTION T smoothstep(T edge0, T edge1, T x) noexcept {                            \
    const T t = sycl::clamp((x - edge0) / (edge1 - edge0), T(0), T(1));                            \
    return t * t * (3 - 2 * t);                                                                    \
  }                                                                                                \
  TANDEM_SCALAR_FUNCTION T sign(T x) noexcept {                                                    \
    if (__builtin_isnan(Wide(x)))                                                                  \
      return 0;                                                                                    \
    return x == 0 ? x : sycl::copysign(T(1), x);                                                   \
  }
TANDEM_COMMON_FUNCTIONS(float, float)
TANDEM_COMMON_FUNCTIONS(double, double)
TANDEM_COMMON_FUNCTIONS(half, float)
#undef TANDEM_COMMON_FUNCTIONS

TANDEM_VECTOR_FUNCTION(floating_vector, degrees)
TANDEM_VECTOR_FUNCTION(floating_vector, radians)
TANDEM_VECTOR_FUNCTION(floating_vector, mix)
TANDEM_VECTOR_FUNCTION(floating_vector, sign)

template <typename Edge, typename T>
detail::floating_vector<T, Edge> step(const Edge &edge, const T &x) {
  using number = detail::scalar_t<T>;
  return detail::map<detail::plain<T>>([](number e, number a) { return sycl::step(e, a); }, edge,
                                       x);
}
template <typename Edge0, typename Edge1, typename T>
detail::floating_vector<T, Edge0, Edge1> smoothstep(const Edge0 &edge0, const Edge1 &edge1,
                                                    const T &x) {
  using number = detail::scalar_t<T>;
  return detail::map<detail::plain<T>>(
      [](number e0, number e1, number a) { return sycl::smoothstep(e0, e1, a); }, edge0, edge1, x);
}

// The rest is found only by calls that give the specification's template arguments.

#define TANDEM_NAMED_SCALARS(name)                                                                 \
  template <typename T, typename..., typename... Others>                                           \
  constexpr std::enable_if_t<detail::is_floating<T>, T> name(detail::same<T> x,                    \
                                                             Others... others) noexcept {          \
    return sycl::name(x, static_cast<T>(others)...);                                               \
  }
TANDEM_NAMED_SCALARS(degrees)
TANDEM_NAMED_SCALARS(radians)
TANDEM_NAMED_SCALARS(mix)
TANDEM_NAMED_SCALARS(step)
TANDEM_NAMED_SCALARS(smoothstep)
TANDEM_NAMED_SCALARS(sign)
#undef TANDEM_NAMED_SCALARS

template <typename T, typename Low, typename High>
constexpr detail::common_number<T, T> clamp(detail::same<T> x, detail::same<Low> minval,
                                            detail::same<High> maxval) noexcept {
  return sycl::clamp<T>(x, minval, maxval);
}
template <typename T>
detail::floating_vector<T> step(detail::scalar_t<T> edge, const detail::same<T> &x) {
  return sycl::step(edge, x);
}
template <typename T>
detail::floating_vector<T> smoothstep(detail::scalar_t<T> edge0, detail::scalar_t<T> edge1,
                                      const detail::same<T> &x) {
  return sycl::smoothstep(edge0, edge1, x);
}

} // namespace sycl
