// Kernels that arithmetic limits.
#include "benchmark.hpp"

#include <array>
#include <numbers>
#include <numeric>

namespace {

constexpr float softening = 0.01f;
constexpr float interest_rate = 0.02f;
constexpr float volatility = 0.3f;

std::array<double, 3> exact_acceleration(const std::vector<sycl::float4> &bodies, size_t i) {
  std::array<double, 3> sum{};
  for (const sycl::float4 &other : bodies) {
    std::array<double, 3> offset{};
    double square = softening;
    for (int axis = 0; axis < 3; ++axis) {
      offset[axis] = double(other[axis]) - bodies[i][axis];
      square += offset[axis] * offset[axis];
    }
    for (int axis = 0; axis < 3; ++axis)
      sum[axis] += other[3] * offset[axis] / (square * std::sqrt(square));
  }
  return sum;
}

/// Abramowitz and Stegun's polynomial, 26.2.17.
float normal_cdf(float d) {
  const float k = 1 / (1 + 0.2316419f * sycl::fabs(d));
  const float polynomial =
      0.31938153f +
      k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f)));
  const float tail = 0.3989422804f * sycl::exp(-0.5f * d * d) * k * polynomial;
  return d > 0 ? 1 - tail : tail;
}

double exact_call_price(double spot, double strike, double years) {
  const auto cdf = [](double d) { return 0.5 * std::erfc(-d / std::numbers::sqrt2); };
  const double width = volatility * std::sqrt(years);
  const double d =
      (std::log(spot / strike) + (interest_rate + 0.5 * volatility * volatility) * years) / width;
  return spot * cdf(d) - strike * std::exp(-interest_rate * years) * cdf(d - width);
}

int escape_time(size_t row, size_t column, float step) {
  const float real = -2.0f + step * float(column);
  const float imaginary = -1.25f + step * float(row);
  float x = 0, y = 0;
  int iterations = 0;
  for (; iterations < 256 && x * x + y * y <= 4.0f; ++iterations) {
    const float next_x = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next_x;
  }
  return iterations;
}

} // namespace

void nbody(benchmark_run &run) {
  const size_t n = run.size_for(8192, 131072);
  const device_array<sycl::float4> bodies(run.queue, n, [](size_t i) {
    return sycl::float4(fraction(4 * i), fraction(4 * i + 1), fraction(4 * i + 2),
                        0.5f + fraction(4 * i + 3));
  });
  const device_array<sycl::float4> result(run.queue, n);
  const double seconds = best_seconds(run.queue, [&] {
    run.queue.parallel_for(sycl::range<1>(n), [n, in = bodies.data(),
                                               out = result.data()](sycl::id<1> i) {
      const sycl::float4 self = in[i];
      float x = 0, y = 0, z = 0;
      for (size_t j = 0; j < n; ++j) {
        const sycl::float4 other = in[j];
        const float dx = other.x() - self.x(), dy = other.y() - self.y(), dz = other.z() - self.z();
        const float inverse = sycl::rsqrt(dx * dx + dy * dy + dz * dz + softening);
        const float pull = other.w() * inverse * inverse * inverse;
        x += pull * dx;
        y += pull * dy;
        z += pull * dz;
      }
      out[i] = sycl::float4(x, y, z, 0.0f);
    });
  });
  const std::vector<sycl::float4> positions = bodies.to_host(), values = result.to_host();
  bool right = true;
  for (size_t i = 0; i < n; i += n / 32 + 1) {
    const std::array<double, 3> expected = exact_acceleration(positions, i);
    for (int axis = 0; axis < 3; ++axis)
      right &= near(values[i][axis], expected[axis], 2e-4 * n);
  }
  run.report("nbody", double(n) * n / seconds / 1e9, "Gpairs/s", right);
}

void black_scholes(benchmark_run &run) {
  const size_t n = run.size_for(1 << 22, 1 << 26);
  const auto spot_at = [](size_t i) { return 5 + 25 * fraction(3 * i); };
  const auto strike_at = [](size_t i) { return 1 + 99 * fraction(3 * i + 1); };
  const auto years_at = [](size_t i) { return 0.25f + 9 * fraction(3 * i + 2); };
  const device_array<float> spots(run.queue, n, spot_at), strikes(run.queue, n, strike_at),
      terms(run.queue, n, years_at), result(run.queue, n);
  const double seconds = best_seconds(run.queue, [&] {
    run.queue.parallel_for(sycl::range<1>(n), [spot = spots.data(), strike = strikes.data(),
                                               years = terms.data(),
                                               price = result.data()](sycl::id<1> i) {
      const float width = volatility * sycl::sqrt(years[i]);
      const float drift = (interest_rate + 0.5f * volatility * volatility) * years[i];
      const float d = (sycl::log(spot[i] / strike[i]) + drift) / width;
      price[i] = spot[i] * normal_cdf(d) -
                 strike[i] * sycl::exp(-interest_rate * years[i]) * normal_cdf(d - width);
    });
  });
  const std::vector<float> prices = result.to_host();
  bool right = true;
  for (size_t i = 0; i < n; i += 211)
    right &= near(prices[i], exact_call_price(spot_at(i), strike_at(i), years_at(i)), 2e-4);
  run.report("black_scholes", n / seconds / 1e6, "Moptions/s", right);
}

void mandelbrot(benchmark_run &run) {
  const size_t n = run.size_for(1024, 8192);
  const float step = 2.5f / float(n);
  const device_array<int> result(run.queue, n * n);
  const double seconds = best_seconds(run.queue, [&] {
    run.queue.parallel_for(sycl::range<2>(n, n), [n, step, out = result.data()](sycl::id<2> at) {
      out[at[0] * n + at[1]] = escape_time(at[0], at[1], step);
    });
  });
  const std::vector<int> times = result.to_host();
  size_t differing = 0; // rounding may move a few points at the boundary
  for (size_t sample = 0; sample < 20000; ++sample) {
    const size_t i = scramble(sample) % (n * n);
    differing += times[i] != escape_time(i / n, i % n, step);
  }
  const double iterations = std::accumulate(times.begin(), times.end(), 0.0);
  run.report("mandelbrot", iterations / seconds / 1e9, "Giter/s", differing < 200);
}
