// What the runtime costs for each kernel.
#include "benchmark.hpp"

namespace {

constexpr int batch = 2000;

void submit_empty(benchmark_run &run) {
  const double seconds = best_seconds(run.queue, [&] {
    for (int i = 0; i < batch; ++i)
      run.queue.single_task([] {});
  });
  run.report("submit_empty", batch / seconds / 1e3, "Kkernels/s", true);
}

void submit_and_wait(benchmark_run &run) {
  const device_array<int> counter(run.queue, 1);
  int launched = 0;
  const double seconds = best_seconds(run.queue, [&] {
    for (int i = 0; i < batch; ++i, ++launched)
      run.queue.parallel_for(sycl::range<1>(1), [count = counter.data()](sycl::id<1>) { ++*count; })
          .wait();
  });
  run.report("submit_wait_latency", seconds / batch * 1e6, "us", counter.to_host()[0] == launched);
}

void submit_with_accessors(benchmark_run &run) {
  constexpr size_t n = 64;
  sycl::queue out_of_order(run.queue.get_context(), run.queue.get_device());
  std::vector<int> ones(n, 1), sums(n, 0);
  int launched = 0;
  double seconds = 0;
  {
    sycl::buffer<int> from(ones.data(), n), to(sums.data(), n);
    seconds = best_seconds(out_of_order, [&] {
      for (int i = 0; i < batch; ++i, ++launched)
        out_of_order.submit([&](sycl::handler &handler) {
          const sycl::accessor term(from, handler, sycl::read_only);
          const sycl::accessor sum(to, handler, sycl::read_write);
          handler.parallel_for(sycl::range<1>(n), [=](sycl::id<1> j) { sum[j] += term[j]; });
        });
    });
  }
  run.report("submit_accessor", batch / seconds / 1e3, "Kkernels/s",
             sums == std::vector<int>(n, launched));
}

} // namespace

void submit(benchmark_run &run) {
  submit_empty(run);
  submit_and_wait(run);
  submit_with_accessors(run);
}
