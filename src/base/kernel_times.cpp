#include "base/kernel_times.hpp"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <tuple>

namespace tandem {

void kernel_times::add(const std::string &kernel, uint64_t nanoseconds) {
  row &total = m_by_kernel[kernel];
  if (++total.calls == 1)
    total.kernel = kernel;
  total.nanoseconds += nanoseconds;
}

std::vector<kernel_times::row> kernel_times::rows() const {
  std::vector<row> sorted;
  sorted.reserve(m_by_kernel.size());
  for (const auto &[kernel, total] : m_by_kernel)
    sorted.push_back(total);
  std::ranges::sort(sorted, [](const row &left, const row &right) {
    return std::tie(right.nanoseconds, left.kernel) < std::tie(left.nanoseconds, right.kernel);
  });
  return sorted;
}

std::string kernel_times::table() const {
  double all = 0;
  for (const auto &[kernel, total] : m_by_kernel)
    all += static_cast<double>(total.nanoseconds);
  std::string lines = "     calls     total ms      mean us      %  kernel\n";
  for (const row &each : rows()) {
    const auto total = static_cast<double>(each.nanoseconds);
    std::array<char, 128> figures{};
    std::snprintf(figures.data(), figures.size(), "%10" PRIu64 " %12.3f %12.2f %6.1f  ", each.calls,
                  total / 1e6, total / 1e3 / static_cast<double>(each.calls),
                  100 * total / std::max(all, 1.0));
    lines.append(figures.data()).append(each.kernel).append("\n");
  }
  return lines;
}

} // namespace tandem
