#include "runtime/profile.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <map>

namespace tandem {
namespace {

struct kernel_time {
  uint64_t calls = 0;
  uint64_t nanoseconds = 0;
};

struct profile_table {
  std::mutex mutex;
  std::map<std::string, kernel_time> by_kernel;
};

profile_table &the_table() {
  static auto *const table = new profile_table;
  return *table;
}

struct sample {
  sample(std::string kernel, shared_marker start, shared_marker end)
      : kernel(std::move(kernel)), start(std::move(start)), end(std::move(end)) {}
  sample(const sample &) = delete;
  sample &operator=(const sample &) = delete;

  ~sample() {
    try {
      const uint64_t nanoseconds = end->nanoseconds_since(*start);
      const std::lock_guard lock(the_table().mutex);
      kernel_time &total = the_table().by_kernel[kernel];
      ++total.calls;
      total.nanoseconds += nanoseconds;
    } catch (const std::exception &) {
      return; // the device has failed, which its queue reports
    }
  }

  std::string kernel;
  shared_marker start, end;
};

} // namespace

keepsake profile_sample(std::string kernel, shared_marker start, shared_marker end) {
  return std::make_shared<sample>(std::move(kernel), std::move(start), std::move(end));
}

void print_profile() {
  const std::lock_guard lock(the_table().mutex);
  std::vector<std::pair<std::string, kernel_time>> rows(the_table().by_kernel.begin(),
                                                        the_table().by_kernel.end());
  std::ranges::sort(rows, std::greater(), [](const auto &row) { return row.second.nanoseconds; });
  double all = 0;
  for (const auto &[kernel, time] : rows)
    all += static_cast<double>(time.nanoseconds);
  std::fprintf(stderr, "%10s %12s %12s %6s  %s\n", "calls", "total ms", "mean us", "%", "kernel");
  for (const auto &[kernel, time] : rows) {
    const auto total = static_cast<double>(time.nanoseconds);
    std::fprintf(stderr, "%10" PRIu64 " %12.3f %12.2f %6.1f  %s\n", time.calls, total / 1e6,
                 total / 1e3 / static_cast<double>(time.calls), 100 * total / std::max(all, 1.0),
                 kernel.c_str());
  }
}

} // namespace tandem
