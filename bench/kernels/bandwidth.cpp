// Kernels that memory limits.
#include "benchmark.hpp"

void triad(benchmark_run &run) {
  const size_t n = run.size_for(1 << 24, 1 << 27);
  const device_array<float> result(run.queue, n);
  const device_array<float> first(run.queue, n, [](size_t i) { return float(i % 1000); });
  const device_array<float> second(run.queue, n, [](size_t i) { return float(i % 7); });
  const double seconds = best_seconds(run.queue, [&] {
    run.queue.parallel_for(sycl::range<1>(n),
                           [a = result.data(), b = first.data(), c = second.data()](sycl::id<1> i) {
                             a[i] = b[i] + 3.0f * c[i];
                           });
  });
  const std::vector<float> values = result.to_host();
  bool right = true;
  for (size_t i = 0; i < n; ++i)
    right &= values[i] == float(i % 1000 + 3 * (i % 7));
  run.report("triad", 12.0 * n / seconds / 1e9, "GB/s", right);
}

void dot(benchmark_run &run) {
  const size_t n = run.size_for(1 << 24, 1 << 27);
  // Terms of -1, 0 and 1 keep every partial sum exact, whatever the order of addition.
  const auto x = [](size_t i) { return float(int(scramble(i) % 3) - 1); };
  const auto y = [&](size_t i) {
    return i % 64 ? float(int((scramble(i + 77777) >> 9) & 2) - 1) : x(i);
  };
  const device_array<float> first(run.queue, n, x), second(run.queue, n, y), result(run.queue, 1);
  const double seconds = best_seconds(run.queue, [&] {
    run.queue.parallel_for(
        sycl::range<1>(n),
        sycl::reduction(result.data(), sycl::plus<float>(),
                        sycl::property::reduction::initialize_to_identity{}),
        [a = first.data(), b = second.data()](sycl::id<1> i, auto &sum) { sum += a[i] * b[i]; });
  });
  double expected = 0;
  for (size_t i = 0; i < n; ++i)
    expected += x(i) * y(i);
  run.report("dot", 8.0 * n / seconds / 1e9, "GB/s", result.to_host()[0] == expected);
}

void stencil(benchmark_run &run) {
  const size_t n = run.size_for(4096, 8192);
  const auto x = [](size_t i) { return float(scramble(i) & 1023); };
  const device_array<float> source(run.queue, n * n, x), result(run.queue, n * n);
  const double seconds = best_seconds(run.queue, [&] {
    run.queue.parallel_for(
        sycl::range<2>(n - 2, n - 2), [n, a = source.data(), b = result.data()](sycl::id<2> at) {
          const size_t i = (at[0] + 1) * n + at[1] + 1;
          b[i] = 0.5f * a[i] + 0.125f * (a[i - 1] + a[i + 1] + a[i - n] + a[i + n]);
        });
  });
  const std::vector<float> values = result.to_host();
  const auto is_inner = [&](size_t position) { return position > 0 && position < n - 1; };
  bool right = true;
  for (size_t i = 0; i < n * n; ++i) {
    const float smoothed = 0.5f * x(i) + 0.125f * (x(i - 1) + x(i + 1) + x(i - n) + x(i + n));
    right &= values[i] == (is_inner(i / n) && is_inner(i % n) ? smoothed : 0);
  }
  run.report("stencil", double(n - 2) * double(n - 2) / seconds / 1e9, "Gcells/s", right);
}
