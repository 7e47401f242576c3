#pragma once

#include <sycl/bit_cast.hpp>
#include <sycl/detail/index_array.hpp>

#include <iosfwd>
#include <limits>
#include <typeindex> // the lightest header that declares std::hash

namespace sycl {

class half;

namespace detail {

/// The usual arithmetic conversions: half ranks above the integers and below float.
template <typename T>
using half_common = std::enable_if_t<std::is_arithmetic_v<T>,
                                     std::conditional_t<std::is_floating_point_v<T>, T, half>>;

} // namespace detail

/// An IEEE 754 binary16 number. Every conversion and operation rounds once, to nearest even.
class half {
public:
  half() = default;
  constexpr half(float value) noexcept : m_value(static_cast<_Float16>(value)) {}
  template <typename T, detail::require<std::is_arithmetic_v<T> || std::is_same_v<T, _Float16>> = 0>
  constexpr half(T value) noexcept : m_value(static_cast<_Float16>(value)) {}

  constexpr operator float() const noexcept { return m_value; }

#define TANDEM_HALF_ARITHMETIC(op)                                                                 \
  template <typename T, detail::require<std::is_same_v<T, half>> = 0>                              \
  friend constexpr half operator op(T a, T b) noexcept {                                           \
    return static_cast<_Float16>(a.m_value op b.m_value);                                          \
  }                                                                                                \
  template <typename H, typename T, detail::require<std::is_same_v<H, half>> = 0>                  \
  friend constexpr detail::half_common<T> operator op(H a, T b) noexcept {                         \
    return detail::half_common<T>(a) op detail::half_common<T>(b);                                 \
  }                                                                                                \
  template <typename T, typename H, detail::require<std::is_same_v<H, half>> = 0>                  \
  friend constexpr detail::half_common<T> operator op(T a, H b) noexcept {                         \
    return detail::half_common<T>(a) op detail::half_common<T>(b);                                 \
  }                                                                                                \
  template <typename T, detail::require<std::is_convertible_v<T, float>> = 0>                      \
  constexpr half &operator op## = (const T &other) noexcept {                                      \
    return *this = *this op other;                                                                 \
  }
  TANDEM_HALF_ARITHMETIC(+)
  TANDEM_HALF_ARITHMETIC(-)
  TANDEM_HALF_ARITHMETIC(*)
  TANDEM_HALF_ARITHMETIC(/)
#undef TANDEM_HALF_ARITHMETIC

  // Comparisons are the built-in ones, through float, which is exact.
  constexpr half operator+() const noexcept { return *this; }
  constexpr half operator-() const noexcept { return static_cast<_Float16>(-m_value); }
  constexpr half &operator++() noexcept { return *this = static_cast<_Float16>(m_value + 1); }
  constexpr half &operator--() noexcept { return *this = static_cast<_Float16>(m_value - 1); }
  constexpr half operator++(int) noexcept {
    const half before = *this;
    ++*this;
    return before;
  }
  constexpr half operator--(int) noexcept {
    const half before = *this;
    --*this;
    return before;
  }

  template <typename Char, typename Traits>
  friend std::basic_istream<Char, Traits> &operator>>(std::basic_istream<Char, Traits> &stream,
                                                      half &value) {
    float read = 0;
    stream >> read;
    value = read;
    return stream;
  }

private:
  _Float16 m_value;
};

} // namespace sycl

template <> struct std::hash<sycl::half> {
  std::size_t operator()(sycl::half value) const noexcept {
    return value == 0 ? 0 : sycl::bit_cast<std::uint16_t>(value); // both zeros are equal
  }
};

// Float supplies the members that all IEEE 754 types share.
template <> struct std::numeric_limits<sycl::half> : std::numeric_limits<float> {
  static constexpr int digits = 11;
  static constexpr int digits10 = 3;
  static constexpr int max_digits10 = 5;
  static constexpr int min_exponent = -13;
  static constexpr int min_exponent10 = -4;
  static constexpr int max_exponent = 16;
  static constexpr int max_exponent10 = 4;

  static constexpr sycl::half min() noexcept { return 0x1p-14F; }
  static constexpr sycl::half max() noexcept { return 65504.0F; }
  static constexpr sycl::half lowest() noexcept { return -65504.0F; }
  static constexpr sycl::half epsilon() noexcept { return 0x1p-10F; }
  static constexpr sycl::half round_error() noexcept { return 0.5F; }
  static constexpr sycl::half denorm_min() noexcept { return 0x1p-24F; }
  static constexpr sycl::half infinity() noexcept { return from_bits(0x7c00); }
  static constexpr sycl::half quiet_NaN() noexcept { return from_bits(0x7e00); }
  static constexpr sycl::half signaling_NaN() noexcept { return from_bits(0x7d00); }

private:
  static constexpr sycl::half from_bits(std::uint16_t bits) noexcept {
    return sycl::bit_cast<sycl::half>(bits);
  }
};
