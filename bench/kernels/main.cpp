// Throughput and latency on the default device. Arguments choose benchmarks by name. Every result
// is checked, and the exit status is 0 only if all are right.
#include "benchmark.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string_view>

namespace {

struct benchmark {
  std::string_view name;
  void (*measure)(benchmark_run &);
};

constexpr benchmark benchmarks[] = {{"triad", triad},
                                    {"dot", dot},
                                    {"sgemm", sgemm},
                                    {"nbody", nbody},
                                    {"black_scholes", black_scholes},
                                    {"mandelbrot", mandelbrot},
                                    {"stencil", stencil},
                                    {"softmax", softmax},
                                    {"histogram", histogram},
                                    {"submit", submit}};

benchmark find_benchmark(std::string_view name) {
  std::string known;
  for (const benchmark &candidate : benchmarks) {
    if (candidate.name == name)
      return candidate;
    known.append(" ").append(candidate.name);
  }
  throw std::runtime_error("there is no benchmark '" + std::string(name) + "'; choose from" +
                           known);
}

} // namespace

void benchmark_run::report(const char *name, double value, const char *unit, bool right) {
  if (right) {
    std::printf("%s %.4g %s\n", name, value, unit);
  } else {
    std::printf("%s nan WRONG\n", name);
    ++m_wrong_results;
  }
  std::fflush(stdout);
}

double best_seconds(sycl::queue &queue, const std::function<void()> &submit) {
  using clock = std::chrono::steady_clock;
  submit();
  queue.wait_and_throw();
  double best = INFINITY;
  double spent = 0;
  for (int round = 0; round < 10 && (round < 3 || spent < 1); ++round) {
    const auto start = clock::now();
    submit();
    queue.wait();
    const double seconds = std::chrono::duration<double>(clock::now() - start).count();
    best = std::min(best, seconds);
    spent += seconds;
  }
  return best;
}

int main(int argc, char **argv) try {
  std::vector<benchmark> chosen(argc - 1);
  std::transform(argv + 1, argv + argc, chosen.begin(), find_benchmark);
  if (chosen.empty())
    chosen.assign(std::begin(benchmarks), std::end(benchmarks));

  benchmark_run run;
  std::fprintf(stderr, "device: %s\n",
               run.queue.get_device().get_info<sycl::info::device::name>().c_str());
  for (const benchmark &each : chosen)
    each.measure(run);
  std::printf("wrong_results %d count\n", run.wrong_results());
  return run.wrong_results() == 0 ? 0 : 1;
} catch (const std::exception &error) {
  std::fprintf(stderr, "kernels: %s\n", error.what());
  return 1;
}
