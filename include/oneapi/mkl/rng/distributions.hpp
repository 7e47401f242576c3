// Each distribution turns an engine's words into numbers. Those with `words_together` take one word
// for each number, so many at a time, which lets streams be split by offsets.
#pragma once

#include <oneapi/mkl/exceptions.hpp>
#include <sycl/ext/tandem/target.hpp>
#include <sycl/sycl.hpp>

#include <string>

namespace oneapi::mkl::rng {
namespace detail {

// A kernel cannot throw.
template <class Value> void require(bool holds, const char *rule, Value given) {
  if (sycl::ext::tandem::this_target() == sycl::ext::tandem::code_target::host && !holds)
    throw invalid_argument(std::string(rule) + ", but is " + std::to_string(given));
}

/// In (0, 1].
template <class Real> Real above_zero(std::uint32_t word) {
  return (Real(word) + 1) * Real(0x1p-32);
}

} // namespace detail

namespace uniform_method {
struct standard {};
struct accurate {};
using by_default = standard;
} // namespace uniform_method
namespace gaussian_method {
struct box_muller2 {};
using by_default = box_muller2;
} // namespace gaussian_method

template <class Word = std::uint32_t> struct bits {
  static_assert(std::is_same_v<Word, std::uint32_t>);
  using result_type = Word;
  static constexpr int words_together = 1;

  template <class Engine> Word draw(Engine &engine) { return engine.next_word(); }
};

/// In [a, b), by either method.
template <class T = float, class Method = uniform_method::by_default> class uniform {
  static_assert(std::is_floating_point_v<T> || (std::is_integral_v<T> && sizeof(T) == 4),
                "uniform numbers are float, double, int32_t or uint32_t");

public:
  using method_type = Method;
  using result_type = T;
  static constexpr int words_together = 1;

  uniform() : uniform(0, std::is_integral_v<T> ? std::numeric_limits<T>::max() : 1) {}
  explicit uniform(T a, T b) : m_a(a), m_b(b) {
    detail::require(a < b, "a uniform distribution's b must be above its a", b);
  }
  T a() const { return m_a; }
  T b() const { return m_b; }

  template <class Engine> T draw(Engine &engine) {
    const std::uint32_t word = engine.next_word() ^ 0x80000000; // oneMKL reads it as signed
    if constexpr (std::is_integral_v<T>) {
      const std::uint64_t width = std::int64_t{m_b} - m_a;
      return static_cast<T>(m_a + static_cast<std::int64_t>(word * width >> 32));
    } else {
      const T share = T(word) * T(0x1p-32), value = m_a * (1 - share) + m_b * share;
      return value < m_b ? sycl::fmax(value, m_a) : sycl::nextafter(m_b, m_a);
    }
  }

private:
  T m_a, m_b;
};

template <class Real = float, class Method = gaussian_method::by_default> class gaussian {
public:
  using method_type = Method;
  using result_type = Real;
  static constexpr int words_together = 2;

  gaussian() : gaussian(0, 1) {}
  explicit gaussian(Real mean, Real stddev) : m_mean(mean), m_stddev(stddev) {
    detail::require(stddev > 0, "a standard deviation must be above 0", stddev);
  }
  Real mean() const { return m_mean; }
  Real stddev() const { return m_stddev; }

  template <class Engine> Real draw(Engine &engine) {
    m_has_spare = !m_has_spare;
    if (!m_has_spare)
      return m_spare;
    const Real radius =
        m_stddev * sycl::sqrt(-2 * sycl::log(detail::above_zero<Real>(engine.next_word())));
    const Real half_turns = 2 * detail::above_zero<Real>(engine.next_word());
    m_spare = m_mean + radius * sycl::cospi(half_turns);
    return m_mean + radius * sycl::sinpi(half_turns);
  }

private:
  Real m_mean, m_stddev, m_spare = 0;
  bool m_has_spare = false;
};

namespace device {

namespace gaussian_method = rng::gaussian_method;
namespace uniform_method = rng::uniform_method;
using rng::bits;
using rng::gaussian;
using rng::uniform;

template <class Integer = std::int32_t> class poisson {
public:
  using result_type = Integer;

  poisson() : poisson(0.5) {}
  explicit poisson(double lambda) : m_lambda(lambda) {
    detail::require(lambda > 0, "a Poisson distribution's lambda must be above 0", lambda);
  }
  double lambda() const { return m_lambda; }

  template <class Engine> Integer draw(Engine &engine) {
    constexpr auto largest = static_cast<double>(std::numeric_limits<Integer>::max());
    if (m_lambda >= 2 * largest)
      return std::numeric_limits<Integer>::max();
    return static_cast<Integer>(
        sycl::fmin(m_lambda >= 10 ? by_rejection(engine) : by_inversion(engine), largest));
  }

private:
  template <class Engine> double by_inversion(Engine &engine) const {
    double rest = engine.next_word() * 0x1p-32, chance = sycl::exp(-m_lambda), count = 0;
    while (rest >= chance && chance > 0) {
      rest -= chance;
      chance *= m_lambda / ++count;
    }
    return count;
  }

  // Hoermann: "The transformed rejection method for generating Poisson random variables" (1993).
  template <class Engine> double by_rejection(Engine &engine) const {
    const double b = 0.931 + 2.53 * sycl::sqrt(m_lambda), a = -0.059 + 0.02483 * b;
    while (true) {
      const double u = (engine.next_word() + 0.5) * 0x1p-32 - 0.5;
      const auto v = detail::above_zero<double>(engine.next_word());
      const double margin = 0.5 - sycl::fabs(u);
      const double count = sycl::floor((2 * a / margin + b) * u + m_lambda + 0.43);
      if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2))
        return count;
      if (count >= 0 && (margin >= 0.013 || v <= margin) &&
          sycl::log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b)) <=
              count * sycl::log(m_lambda) - m_lambda - sycl::lgamma(count + 1))
        return count;
    }
  }

  double m_lambda;
};

} // namespace device
} // namespace oneapi::mkl::rng
