// Rounding modes, and the scalar conversions that obey them.
#pragma once

#include <sycl/math_functions.hpp>

namespace sycl {

/// `automatic` is rte, towards an integer type too.
enum class rounding_mode { automatic, rte, rtz, rtp, rtn };

namespace detail {

/// The sign of `rounded - exact`, where `rounded` is the nearest To.
template <typename To, typename From> int rounding_direction(To rounded, From exact) noexcept {
  if constexpr (std::is_integral_v<From>) {
    using number = std::conditional_t<std::is_same_v<To, double>, double, float>;
    constexpr number beyond = 2 * number(From(1) << (std::numeric_limits<From>::digits - 1));
    if (number(rounded) >= beyond)
      return 1;
    if (number(rounded) < -beyond)
      return -1;
  }
  const auto back = static_cast<From>(rounded);
  return int(back > exact) - int(back < exact);
}

template <rounding_mode Mode, typename T> T round_to_integer(T x) noexcept {
  if constexpr (Mode == rounding_mode::rte || Mode == rounding_mode::automatic)
    return sycl::rint(x);
  else if constexpr (Mode == rounding_mode::rtp)
    return sycl::ceil(x);
  else if constexpr (Mode == rounding_mode::rtn)
    return sycl::floor(x);
  else
    return x; // the cast truncates
}

template <typename To, rounding_mode Mode, typename From> To convert(From x) noexcept {
  constexpr bool directed = Mode != rounding_mode::automatic && Mode != rounding_mode::rte;
  if constexpr (std::is_same_v<From, std::byte>) {
    return convert<To, Mode>(static_cast<unsigned char>(x));
  } else if constexpr (std::is_same_v<To, std::byte>) {
    return To(convert<unsigned char, Mode>(x));
  } else if constexpr (is_floating<From> && is_integer<To>) {
    return static_cast<To>(round_to_integer<Mode>(x));
  } else if constexpr (directed && is_floating<To> &&
                       std::numeric_limits<To>::digits < std::numeric_limits<From>::digits) {
    const To nearest = static_cast<To>(x);
    const bool up = Mode == rounding_mode::rtp || (Mode == rounding_mode::rtz && !(x > 0));
    const To limit = std::numeric_limits<To>::infinity();
    return rounding_direction(nearest, x) == (up ? -1 : 1)
               ? next_after(nearest, up ? limit : -limit)
               : nearest;
  } else {
    return static_cast<To>(x);
  }
}

} // namespace detail
} // namespace sycl
