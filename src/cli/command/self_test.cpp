#include "cli/command/self_test.hpp"

#include "base/error.hpp"
#include "base/system.hpp"

#include <sycl/atomic_ref.hpp>
#include <sycl/queue.hpp>
#include <sycl/usm.hpp>

#include <algorithm>
#include <array>
#include <numeric>

namespace tandem::cli {
namespace {

class ordered_queue : public sycl::queue {
public:
  ordered_queue() : sycl::queue(sycl::device(), sycl::property::queue::in_order()) {}

  /// Device memory that lasts as long as the process.
  uint32_t *zeros(size_t count) {
    auto *words = sycl::malloc_device<uint32_t>(count, *this);
    if (!words)
      throw std::runtime_error(tandem_error_message());
    memset(words, 0, count * sizeof *words);
    return words;
  }

  void expect_sequence(const uint32_t *words, size_t count, uint32_t first, const char *otherwise) {
    std::vector<uint32_t> found(count), wanted(count);
    std::iota(wanted.begin(), wanted.end(), first);
    copy(words, found.data(), count);
    wait_and_throw();
    if (found != wanted)
      throw std::runtime_error(otherwise);
  }

  /// Adds to each word its index and one.
  void count_up(uint32_t *words, size_t count) {
    parallel_for(sycl::range(count), [=](size_t i) { words[i] += i + 1; });
  }

  sycl::event move(const uint32_t *from, uint32_t *to, size_t count) {
    struct alignas(16) packet {
      uint32_t words[4];
    };
    return parallel_for(sycl::range(count / 4), [=](size_t i) {
      reinterpret_cast<packet *>(to)[i] = reinterpret_cast<const packet *>(from)[i];
    });
  }
};

constexpr size_t few = 1000;

std::string run_kernel() {
  ordered_queue queue;
  uint32_t *words = queue.zeros(few);
  queue.count_up(words, few);
  queue.expect_sequence(words, few, 1, "a kernel gave wrong results");
  return "";
}

// Ids that wrapped would count the first word twice, and the second never.
std::string launch_past_32_bits() {
  using counter =
      sycl::atomic_ref<uint32_t, sycl::memory_order::relaxed, sycl::memory_scope::device>;
  ordered_queue queue;
  uint32_t *words = queue.zeros(2);
  queue.parallel_for(sycl::range((size_t{1} << 32) + few), [=](size_t i) {
    if (static_cast<uint32_t>(i) == few - 1)
      counter(words[i >> 32]) += (i >> 32) + 1;
  });
  queue.expect_sequence(words, 2, 1, "work-items past 2^32 had wrong ids");
  return "";
}

// The second queue has nothing else to do, so it would overtake the first if it did not wait.
std::string order_queues() {
  constexpr size_t count = 1 << 22;
  ordered_queue first, second;
  uint32_t *source = first.zeros(count), *copied = second.zeros(count);
  second.wait_and_throw();
  first.count_up(source, count);
  const sycl::event written = first.move(source, copied, count);
  second.memcpy(source, copied + count - few, few * sizeof *source, written);
  second.expect_sequence(source, few, count - few + 1, "a queue did not wait for another's event");
  return "";
}

std::string measure_bandwidth() {
  constexpr uint64_t most_bytes = 256 << 20, rounds = 4;
  ordered_queue queue;
  const sycl::device device = queue.get_device();
  const size_t count =
      std::min(most_bytes, device.get_info<sycl::info::device::global_mem_size>() / 16) /
      sizeof(uint32_t);
  uint32_t *from = queue.zeros(count), *to = queue.zeros(count);
  queue.count_up(from, few);
  queue.move(from, to, count).wait_and_throw();
  const uint64_t start = now();
  for (uint64_t round = 0; round < rounds; ++round)
    queue.move(from, to, count);
  queue.wait_and_throw();
  const uint64_t nanoseconds = now() - start;
  queue.expect_sequence(to, few, 1, "a copying kernel gave wrong results");
  const uint64_t tenths = 10 * 2 * rounds * count * sizeof(uint32_t) / nanoseconds;
  return text(tenths / 10, ".", tenths % 10, " GB/s");
}

} // namespace

std::span<const device_check> self_test() {
  static constexpr std::array checks{device_check{"a kernel", run_kernel},
                                     device_check{"a launch past 2^32", launch_past_32_bits},
                                     device_check{"the order of queues", order_queues},
                                     device_check{"bandwidth", measure_bandwidth}};
  return checks;
}

} // namespace tandem::cli
