// sycl_ext_oneapi_complex. It computes with std::complex, in float for parts of half.
#pragma once

#include <sycl/half.hpp>

#include <complex>

namespace sycl::ext::oneapi::experimental {

template <class T> class complex {
  static_assert(std::is_same_v<T, half> || std::is_same_v<T, float> || std::is_same_v<T, double>,
                "a complex number has parts of half, float or double");

public:
  using value_type = T;
  using wide_type = std::complex<std::conditional_t<std::is_same_v<T, half>, float, T>>;

  constexpr complex(T real = T(), T imag = T()) : m_real(real), m_imag(imag) {}
  template <class Other>
  constexpr complex(const complex<Other> &other) : m_real(other.real()), m_imag(other.imag()) {}
  template <class Other>
  constexpr complex(const std::complex<Other> &other)
      : m_real(other.real()), m_imag(other.imag()) {}
  template <class Other> constexpr operator std::complex<Other>() const {
    return {static_cast<Other>(m_real), static_cast<Other>(m_imag)};
  }

  constexpr T real() const { return m_real; }
  constexpr T imag() const { return m_imag; }
  void real(T value) { m_real = value; }
  void imag(T value) { m_imag = value; }
  constexpr wide_type wide() const { return {m_real, m_imag}; }

#define TANDEM_COMPLEX_ARITHMETIC(op)                                                              \
  friend complex operator op(const complex &a, const complex &b) { return a.wide() op b.wide(); }  \
  friend complex operator op(const complex &a, T b) { return a.wide() op wide_part(b); }           \
  friend complex operator op(T a, const complex &b) { return wide_part(a) op b.wide(); }           \
  complex &operator op## = (const complex &other) { return *this = *this op other; }               \
  complex &operator op## = (T other) { return *this = *this op other; }
  TANDEM_COMPLEX_ARITHMETIC(+)
  TANDEM_COMPLEX_ARITHMETIC(-)
  TANDEM_COMPLEX_ARITHMETIC(*)
  TANDEM_COMPLEX_ARITHMETIC(/)
#undef TANDEM_COMPLEX_ARITHMETIC

  constexpr complex operator+() const { return *this; }
  constexpr complex operator-() const { return {-m_real, -m_imag}; }
  friend constexpr bool operator==(const complex &a, const complex &b) {
    return a.m_real == b.m_real && a.m_imag == b.m_imag;
  }
  friend constexpr bool operator!=(const complex &a, const complex &b) { return !(a == b); }

  friend std::ostream &operator<<(std::ostream &out, const complex &value) {
    return out << value.wide();
  }

private:
  using wide_part = typename wide_type::value_type;

  T m_real, m_imag;
};

#define TANDEM_COMPLEX_FUNCTION(result, name)                                                      \
  template <class T> result name(const complex<T> &value) { return std::name(value.wide()); }
TANDEM_COMPLEX_FUNCTION(T, real)
TANDEM_COMPLEX_FUNCTION(T, imag)
TANDEM_COMPLEX_FUNCTION(T, abs)
TANDEM_COMPLEX_FUNCTION(T, arg)
TANDEM_COMPLEX_FUNCTION(T, norm)
TANDEM_COMPLEX_FUNCTION(complex<T>, conj)
TANDEM_COMPLEX_FUNCTION(complex<T>, proj)
TANDEM_COMPLEX_FUNCTION(complex<T>, exp)
TANDEM_COMPLEX_FUNCTION(complex<T>, log)
TANDEM_COMPLEX_FUNCTION(complex<T>, log10)
TANDEM_COMPLEX_FUNCTION(complex<T>, sqrt)
TANDEM_COMPLEX_FUNCTION(complex<T>, sin)
TANDEM_COMPLEX_FUNCTION(complex<T>, cos)
TANDEM_COMPLEX_FUNCTION(complex<T>, tan)
TANDEM_COMPLEX_FUNCTION(complex<T>, asin)
TANDEM_COMPLEX_FUNCTION(complex<T>, acos)
TANDEM_COMPLEX_FUNCTION(complex<T>, atan)
TANDEM_COMPLEX_FUNCTION(complex<T>, sinh)
TANDEM_COMPLEX_FUNCTION(complex<T>, cosh)
TANDEM_COMPLEX_FUNCTION(complex<T>, tanh)
TANDEM_COMPLEX_FUNCTION(complex<T>, asinh)
TANDEM_COMPLEX_FUNCTION(complex<T>, acosh)
TANDEM_COMPLEX_FUNCTION(complex<T>, atanh)
#undef TANDEM_COMPLEX_FUNCTION

template <class T> complex<T> polar(const T &radius, const T &angle = T()) {
  return std::polar<typename complex<T>::wide_type::value_type>(radius, angle);
}
template <class T> complex<T> pow(const complex<T> &base, const complex<T> &power) {
  return std::pow(base.wide(), power.wide());
}
template <class T> complex<T> pow(const complex<T> &base, typename complex<T>::value_type power) {
  return pow(base, complex<T>(power));
}
template <class T> complex<T> pow(typename complex<T>::value_type base, const complex<T> &power) {
  return pow(complex<T>(base), power);
}

} // namespace sycl::ext::oneapi::experimental
