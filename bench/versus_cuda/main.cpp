// SYCL against raw CUDA on the same memory, in turns: the bandwidth of triad and the cost of a
// launch. Figures are medians, and results are checked.
#include "../device_array.hpp"
#include "raw_cuda.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <functional>

namespace {

constexpr int rounds = 31;

/// Runs something, and returns the seconds that count.
using trial = std::function<double()>;

template <class Function> double seconds_for(int repeats, Function function) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < repeats; ++i)
    function();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The medians, after one round that does not count.
std::array<double, 2> take_turns(const std::array<trial, 2> &sides) {
  std::array<std::vector<double>, 2> samples;
  for (const trial &side : sides)
    side();
  for (int round = 0; round < rounds; ++round)
    for (const int side : {round % 2, 1 - round % 2})
      samples[side].push_back(sides[side]());
  for (std::vector<double> &each : samples)
    std::ranges::sort(each);
  return {samples[0][rounds / 2], samples[1][rounds / 2]};
}

void print_row(const char *name, double sycl, double cuda) {
  std::printf("%-34s %9.2f %9.2f %7.3f\n", name, sycl, cuda, sycl / cuda);
}

template <class Item>
void compare_triad(sycl::queue &queue, const raw_cuda &cuda, raw_cuda::kernel peer,
                   const char *name) {
  constexpr size_t floats = size_t{1} << 27;
  constexpr int launches = 10;
  constexpr unsigned group_size = 256;
  const device_array<float> result(queue, floats);
  const device_array<float> first(queue, floats, [](size_t i) { return float(i % 1000); });
  const device_array<float> second(queue, floats, [](size_t i) { return float(i % 7); });
  auto *a = reinterpret_cast<Item *>(result.data());
  const auto *b = reinterpret_cast<const Item *>(first.data());
  const auto *c = reinterpret_cast<const Item *>(second.data());
  size_t count = floats * sizeof(float) / sizeof(Item);
  void *arguments[] = {static_cast<void *>(&a), static_cast<void *>(&b), static_cast<void *>(&c),
                       &count};

  const trial with_sycl = [&] {
    const double submitting = seconds_for(launches, [&] {
      queue.parallel_for(sycl::range<1>(count), [=](sycl::id<1> i) { a[i] = b[i] + 3.0f * c[i]; });
    });
    return submitting + seconds_for(1, [&] { queue.wait_and_throw(); });
  };
  const trial with_cuda = [&] {
    const double submitting = seconds_for(
        launches, [&] { cuda.launch(peer, count / group_size, group_size, arguments); });
    return submitting + seconds_for(1, [&] { cuda.wait(); });
  };
  for (const trial &side : {with_sycl, with_cuda}) {
    queue.memset(a, 0, floats * sizeof(float)).wait();
    side();
    const std::vector<float> values = result.to_host();
    for (size_t i = 0; i < floats; ++i)
      if (values[i] != float(i % 1000 + 3 * (i % 7)))
        throw std::runtime_error(name + (": wrong at element " + std::to_string(i)));
  }
  const auto [sycl_seconds, cuda_seconds] = take_turns({with_sycl, with_cuda});
  const double gigabytes = 3e-9 * sizeof(float) * floats * launches;
  print_row(name, gigabytes / sycl_seconds, gigabytes / cuda_seconds);
}

enum class waiting { untimed, at_the_end, after_each };

/// Microseconds for each launch. The batch is too short to fill the driver's queue.
template <class Launch, class Wait> double launch_cost(waiting mode, Launch launch, Wait wait) {
  constexpr int batch = 500;
  const double submitting = seconds_for(batch, [&] {
    launch();
    if (mode == waiting::after_each)
      wait();
  });
  const double draining = seconds_for(1, wait);
  return (submitting + (mode == waiting::untimed ? 0 : draining)) / batch * 1e6;
}

void compare_launches(sycl::queue &queue, const raw_cuda &cuda, const device_array<int> &counter) {
  int *count = counter.data();
  int launched = 0;
  const raw_cuda::kernel increment = cuda.load_increment();
  void *arguments[] = {static_cast<void *>(&count)};
  const auto launch_sycl = [&] {
    queue.single_task([count] { ++*count; });
    ++launched;
  };
  const auto launch_cuda = [&] {
    cuda.launch(increment, 1, 1, arguments);
    ++launched;
  };
  const auto compare = [&](const char *name, waiting mode) {
    const auto [sycl_cost, cuda_cost] =
        take_turns({[&] { return launch_cost(mode, launch_sycl, [&] { queue.wait(); }); },
                    [&] { return launch_cost(mode, launch_cuda, [&] { cuda.wait(); }); }});
    if (counter.to_host()[0] != launched)
      throw std::runtime_error(name + std::string(": some launches did not run"));
    print_row(name, sycl_cost, cuda_cost);
  };
  compare("submit, us", waiting::untimed);
  compare("submit and run, us", waiting::at_the_end);
  compare("submit and wait, us", waiting::after_each);
}

} // namespace

int main() try {
  sycl::queue queue{sycl::property::queue::in_order{}};
  if (!queue.get_device().is_gpu()) {
    std::puts("There is no GPU on which to compare SYCL with CUDA.");
    return 0;
  }
  const device_array<int> counter(queue, 1);
  const raw_cuda cuda(counter.data());
  std::printf("%-34s %9s %9s %7s\n",
              queue.get_device().get_info<sycl::info::device::name>().c_str(), "SYCL", "CUDA",
              "ratio");
  compare_launches(queue, cuda, counter);

  const auto reference =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("triad_reference.fatbin");
  if (!std::filesystem::exists(reference)) {
    std::puts("Triad has no peer: nvcc was not found when this was built.");
    return 0;
  }
  compare_triad<float>(queue, cuda, cuda.load_file(reference, "triad"), "triad of float, GB/s");
  compare_triad<sycl::float4>(queue, cuda, cuda.load_file(reference, "triad4"),
                              "triad of float4, GB/s");
  return 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "versus_cuda: %s\n", error.what());
  return 1;
}
