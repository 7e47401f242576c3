// Typical kernels in standard SYCL, so that any implementation can build them.
#pragma once

#include "../device_array.hpp"

#include <cmath>
#include <cstdint>
#include <functional>

/// An in-order queue, and the results so far.
class benchmark_run {
public:
  sycl::queue queue{sycl::property::queue::in_order{}};

  size_t size_for(size_t cpu, size_t gpu) const { return queue.get_device().is_gpu() ? gpu : cpu; }
  /// Prints "name value unit", or no value if the result was wrong.
  void report(const char *name, double value, const char *unit, bool right);
  int wrong_results() const { return m_wrong_results; }

private:
  int m_wrong_results = 0;
};

/// One untimed run, then the best of three to ten, stopping after about a second.
double best_seconds(sycl::queue &queue, const std::function<void()> &submit);

inline bool near(double actual, double expected, double tolerance) {
  return std::fabs(actual - expected) <= tolerance;
}

inline uint32_t scramble(size_t i) {
  uint32_t x = static_cast<uint32_t>(i) * 2654435761u + 12345u;
  x = (x ^ (x >> 15)) * 2246822519u;
  return x ^ (x >> 13);
}

/// Scattered over [0, 1).
inline float fraction(size_t i) { return static_cast<float>(scramble(i) >> 8) * 0x1p-24f; }

void triad(benchmark_run &run);
void dot(benchmark_run &run);
void stencil(benchmark_run &run);
void nbody(benchmark_run &run);
void black_scholes(benchmark_run &run);
void mandelbrot(benchmark_run &run);
void sgemm(benchmark_run &run);
void softmax(benchmark_run &run);
void histogram(benchmark_run &run);
void submit(benchmark_run &run);
