#include "cli/command/trial.hpp"

#include <sycl/queue.hpp>
#include <sycl/usm.hpp>

#include <array>
#include <numeric>

namespace tandem::cli {

void try_device(size_t position) {
  constexpr size_t count = 1000;
  sycl::queue queue(sycl::device::get_devices().at(position), sycl::property::queue::in_order());
  const auto release = [&](int *address) { sycl::free(address, queue); };
  const std::unique_ptr<int, decltype(release)> memory(sycl::malloc_device<int>(count, queue),
                                                       release);
  int *numbers = memory.get();
  if (!numbers)
    throw std::runtime_error(tandem_error_message());

  std::array<int, count> found{}, wanted{};
  std::iota(wanted.begin(), wanted.end(), 0);
  queue.parallel_for(sycl::range(count), [=](size_t i) { numbers[i] = static_cast<int>(i); });
  queue.copy(numbers, found.data(), count);
  queue.wait_and_throw();
  if (found != wanted)
    throw std::runtime_error("a kernel gave wrong results");
}

} // namespace tandem::cli
