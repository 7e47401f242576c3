// Kernels whose work-items cooperate.
#include "benchmark.hpp"

namespace {

template <sycl::memory_scope Scope, sycl::access::address_space Space>
using counter = sycl::atomic_ref<uint32_t, sycl::memory_order::relaxed, Scope, Space>;
using global_counter =
    counter<sycl::memory_scope::device, sycl::access::address_space::global_space>;
using local_counter =
    counter<sycl::memory_scope::work_group, sycl::access::address_space::local_space>;

void softmax_row(sycl::sub_group group, const float *in, float *out, size_t width) {
  const size_t lane = group.get_local_linear_id(), lanes = group.get_local_linear_range();
  float largest = -1e30f, sum = 0;
  for (size_t i = lane; i < width; i += lanes)
    largest = sycl::fmax(largest, in[i]);
  largest = sycl::reduce_over_group(group, largest, sycl::maximum<float>());
  for (size_t i = lane; i < width; i += lanes) {
    const float power = sycl::exp(in[i] - largest);
    out[i] = power;
    sum += power;
  }
  const float scale = 1.0f / sycl::reduce_over_group(group, sum, sycl::plus<float>());
  for (size_t i = lane; i < width; i += lanes)
    out[i] *= scale;
}

} // namespace

void sgemm(benchmark_run &run) {
  constexpr size_t tile = 16;
  const size_t n = run.size_for(512, 4096);
  const auto x = [](size_t i) { return float(int(scramble(i) % 9) - 4); };
  const auto y = [](size_t i) { return float(int(scramble(i + 5) % 7) - 3); };
  const device_array<float> left(run.queue, n * n, x), right(run.queue, n * n, y),
      result(run.queue, n * n);
  const auto multiply = [&](sycl::handler &handler) {
    const sycl::local_accessor<float, 2> a_tile({tile, tile}, handler),
        b_tile({tile, tile}, handler);
    const float *a = left.data(), *b = right.data();
    float *c = result.data();
    handler.parallel_for(sycl::nd_range<2>({n, n}, {tile, tile}), [=](sycl::nd_item<2> item) {
      const size_t row = item.get_global_id(0), column = item.get_global_id(1);
      const size_t i = item.get_local_id(0), j = item.get_local_id(1);
      float sum = 0;
      for (size_t start = 0; start < n; start += tile) {
        a_tile[i][j] = a[row * n + start + j];
        b_tile[i][j] = b[(start + i) * n + column];
        sycl::group_barrier(item.get_group());
        for (size_t k = 0; k < tile; ++k)
          sum += a_tile[i][k] * b_tile[k][j];
        sycl::group_barrier(item.get_group());
      }
      c[row * n + column] = sum;
    });
  };
  const double seconds = best_seconds(run.queue, [&] { run.queue.submit(multiply); });
  const std::vector<float> values = result.to_host();
  bool agrees = true;
  for (size_t sample = 0; sample < 2000; ++sample) {
    const size_t i = scramble(sample) % (n * n);
    float expected = 0;
    for (size_t k = 0; k < n; ++k)
      expected += x(i / n * n + k) * y(k * n + i % n);
    agrees &= values[i] == expected;
  }
  run.report("sgemm", 2.0 * n * n * n / seconds / 1e9, "GFLOP/s", agrees);
}

void softmax(benchmark_run &run) {
  constexpr size_t width = 1000, group_size = 64, rows_per_group = 16;
  const size_t rows = run.size_for(4096, 65536);
  const auto x = [](size_t i) { return 12 * fraction(i) - 6; };
  const device_array<float> source(run.queue, rows * width, x), result(run.queue, rows * width);
  const sycl::nd_range<1> range(rows / rows_per_group * group_size, group_size);
  const double seconds = best_seconds(run.queue, [&] {
    run.queue.parallel_for(range, [in = source.data(), out = result.data()](sycl::nd_item<1> item) {
      // One sub-group for each row, whatever its size.
      const sycl::sub_group group = item.get_sub_group();
      for (size_t row = group.get_group_linear_id(); row < rows_per_group;
           row += group.get_group_linear_range()) {
        const size_t start = (item.get_group(0) * rows_per_group + row) * width;
        softmax_row(group, in + start, out + start, width);
      }
    });
  });
  const std::vector<float> values = result.to_host();
  bool right = true;
  for (size_t start = 0; start < rows * width; start += 37 * width) {
    double sum = 0;
    for (size_t i = start; i < start + width; ++i)
      sum += std::exp(double(x(i)));
    for (size_t i = start; i < start + width; ++i)
      right &= near(values[i] * sum / std::exp(double(x(i))), 1, 1e-4);
  }
  run.report("softmax", double(rows) * width / seconds / 1e9, "Gelem/s", right);
}

void histogram(benchmark_run &run) {
  constexpr size_t bins = 256, per_item = 64;
  const size_t n = run.size_for(1 << 22, 1 << 26);
  const auto x = [](size_t i) { return uint8_t(scramble(i) >> 11); };
  const device_array<uint8_t> source(run.queue, n, x);
  const device_array<uint32_t> result(run.queue, bins);
  const uint8_t *in = source.data();
  uint32_t *out = result.data();
  std::vector<uint32_t> expected(bins);
  for (size_t i = 0; i < n; ++i)
    ++expected[x(i)];

  const auto measure = [&](const char *name, const auto &command_group) {
    const double seconds = best_seconds(run.queue, [&] {
      run.queue.memset(out, 0, bins * sizeof(uint32_t));
      run.queue.submit(command_group);
    });
    run.report(name, n / seconds / 1e6, "Melem/s", result.to_host() == expected);
  };
  measure("histogram_global", [&](sycl::handler &handler) {
    handler.parallel_for(sycl::range<1>(n),
                         [=](sycl::id<1> i) { global_counter(out[in[i]]).fetch_add(1u); });
  });
  measure("histogram_local", [&](sycl::handler &handler) {
    const sycl::local_accessor<uint32_t, 1> counts(bins, handler);
    handler.parallel_for(sycl::nd_range<1>(n / per_item, bins), [=](sycl::nd_item<1> item) {
      const size_t bin = item.get_local_id(0), start = item.get_group(0) * bins * per_item;
      counts[bin] = 0;
      sycl::group_barrier(item.get_group());
      for (size_t k = 0; k < per_item; ++k)
        local_counter(counts[in[start + k * bins + bin]]).fetch_add(1u);
      sycl::group_barrier(item.get_group());
      global_counter(out[bin]).fetch_add(counts[bin]);
    });
  });
}
