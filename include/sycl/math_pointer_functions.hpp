// The maths functions with a second result, which goes to a pointer or a multi_ptr.
#pragma once

#include <sycl/math_functions.hpp>

namespace sycl {
namespace detail {

template <typename T> using any_floating = std::enable_if_t<is_floating<scalar_t<T>>, plain<T>>;

/// Float for half, otherwise T.
template <typename T> using widened = std::conditional_t<std::is_same_v<T, half>, float, T>;

/// Like `map`, for a function whose first parameter receives the second result.
template <typename Result, typename Pointer, typename Function, typename... Operands>
Result map_with_output(Pointer output, Function function, const Operands &...operands) {
  if constexpr (is_vector<Result>) {
    std::decay_t<decltype(*output)> second{};
    const auto first =
        generate<Result>([&](int i) { return function(second[i], element_at(operands, i)...); });
    *output = second;
    return first;
  } else {
    return function(*output, operands...);
  }
}

} // namespace detail

template <typename T, typename Pointer> detail::any_floating<T> fract(const T &x, Pointer whole) {
  using number = detail::scalar_t<T>;
  const auto split = [](number &below, number value) -> number {
    below = sycl::floor(value);
    if (value == 0 || __builtin_isinf(detail::widened<number>(value)))
      return sycl::copysign(number(0), value);
    const number rest = value - below;
    return rest == 1 ? number(1) - std::numeric_limits<number>::epsilon() / 2 : rest;
  };
  return detail::map_with_output<detail::plain<T>>(whole, split, x);
}

template <typename T, typename Pointer> detail::any_floating<T> modf(const T &x, Pointer whole) {
  using number = detail::scalar_t<T>;
  const auto split = [](number &integer, number value) {
    integer = sycl::trunc(value);
    return sycl::copysign(value == integer ? number(0) : value - integer, value);
  };
  return detail::map_with_output<detail::plain<T>>(whole, split, x);
}

template <typename T, typename Pointer>
detail::any_floating<T> frexp(const T &x, Pointer exponent) {
  using number = detail::widened<detail::scalar_t<T>>;
  const auto split = [](int &power, number value) {
    const bool has_exponent = value != 0 && __builtin_isfinite(value);
    power = has_exponent ? sycl::ilogb(value) + 1 : 0;
    return sycl::ldexp(value, -power);
  };
  return detail::map_with_output<detail::plain<T>>(exponent, split, x);
}

template <typename T, typename Pointer> detail::any_floating<T> lgamma_r(const T &x, Pointer sign) {
  using number = detail::widened<detail::scalar_t<T>>;
  const auto both = [](int &gamma_sign, number value) {
    // Gamma is negative from each negative odd integer to the next integer above, and at -0.
    const number below = sycl::floor(value);
    const bool odd = below != 2 * sycl::floor(below / 2);
    gamma_sign = __builtin_signbit(value) && (value == 0 || (odd && below < value)) ? -1 : 1;
    return sycl::lgamma(value);
  };
  return detail::map_with_output<detail::plain<T>>(sign, both, x);
}

template <typename T, typename Pointer> detail::any_floating<T> sincos(const T &x, Pointer cosine) {
  const detail::plain<T> sine = sycl::sin(x);
  *cosine = sycl::cos(x);
  return sine;
}

template <typename T, typename U, typename Pointer>
detail::any_floating<T> remquo(const T &x, const U &y, Pointer quotient) {
  using number = detail::widened<detail::scalar_t<T>>;
  const auto divide = [](int &bits, number a, number b) {
    return detail::math::remquo(a, b, bits);
  };
  return detail::map_with_output<detail::plain<T>>(quotient, divide, x, y);
}

// Of the scalar forms, the specification's one template argument is the pointer's type.
#define TANDEM_NAMED_POINTER(name)                                                                 \
  template <typename Pointer, typename T>                                                          \
  std::enable_if_t<detail::is_floating<T>, T> name(T x, detail::same<Pointer> second) {            \
    return sycl::name(x, second);                                                                  \
  }
TANDEM_NAMED_POINTER(fract)
TANDEM_NAMED_POINTER(modf)
TANDEM_NAMED_POINTER(frexp)
TANDEM_NAMED_POINTER(lgamma_r)
TANDEM_NAMED_POINTER(sincos)
#undef TANDEM_NAMED_POINTER

template <typename Pointer, typename T>
std::enable_if_t<detail::is_floating<T>, T> remquo(T x, T y, detail::same<Pointer> quotient) {
  return sycl::remquo(x, y, quotient);
}

} // namespace sycl
