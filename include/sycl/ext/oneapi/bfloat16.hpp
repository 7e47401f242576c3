#pragma once

#include <sycl/functional.hpp>
#include <sycl/khr/split_headers/version.hpp>

namespace sycl::ext::oneapi {

/// The upper half of a float. Arithmetic is done in float and rounded to nearest even.
class bfloat16 {
  template <typename T>
  static constexpr bool is_operand = sycl::detail::is_number<T> || std::is_same_v<T, bfloat16>;
  // As for half, a wider floating-point operand makes the result its own type.
  template <typename A, typename B>
  using result = std::enable_if_t<
      is_operand<A> && is_operand<B> &&
          (std::is_same_v<A, bfloat16> || std::is_same_v<B, bfloat16>),
      std::conditional_t<std::is_floating_point_v<A>, A,
                         std::conditional_t<std::is_floating_point_v<B>, B, bfloat16>>>;

public:
  bfloat16() = default;
  constexpr bfloat16(float value) noexcept : m_bits(round(sycl::bit_cast<std::uint32_t>(value))) {}
  template <typename T, sycl::detail::require<std::is_same_v<T, half>> = 0>
  constexpr bfloat16(T value) noexcept : bfloat16(float(value)) {}

  constexpr operator float() const noexcept {
    return sycl::bit_cast<float>(std::uint32_t(m_bits) << 16);
  }
  template <typename T, sycl::detail::require<std::is_same_v<T, half>> = 0>
  constexpr operator T() const noexcept {
    return float(*this);
  }

#define TANDEM_BFLOAT_ARITHMETIC(op)                                                               \
  template <typename A, typename B> friend constexpr result<A, B> operator op(A a, B b) noexcept { \
    using wide = std::conditional_t<std::is_floating_point_v<result<A, B>>, result<A, B>, float>;  \
    return wide(a) op wide(b);                                                                     \
  }                                                                                                \
  constexpr bfloat16 &operator op## = (float other) noexcept {                                     \
    return *this = float(*this) op other;                                                          \
  }
  TANDEM_BFLOAT_ARITHMETIC(+)
  TANDEM_BFLOAT_ARITHMETIC(-)
  TANDEM_BFLOAT_ARITHMETIC(*)
  TANDEM_BFLOAT_ARITHMETIC(/)
#undef TANDEM_BFLOAT_ARITHMETIC

  constexpr bfloat16 operator-() const noexcept { return -float(*this); }
  constexpr bfloat16 &operator++() noexcept { return *this += 1; }
  constexpr bfloat16 &operator--() noexcept { return *this -= 1; }
  constexpr bfloat16 operator++(int) noexcept {
    const bfloat16 before = *this;
    ++*this;
    return before;
  }
  constexpr bfloat16 operator--(int) noexcept {
    const bfloat16 before = *this;
    --*this;
    return before;
  }

private:
  static constexpr std::uint16_t round(std::uint32_t bits) noexcept {
    if ((bits & 0x7fffffff) > 0x7f800000) // a carry could turn a NaN into an infinity
      return static_cast<std::uint16_t>(bits >> 16 | 0x40);
    return static_cast<std::uint16_t>((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
  }

  std::uint16_t m_bits;
};

} // namespace sycl::ext::oneapi
