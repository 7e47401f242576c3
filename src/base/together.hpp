// Stands in for std::async, which with MinGW's library links only if thread-local storage is
// emulated.
#pragma once

#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace tandem {

/// Calls `work(i)` for each i below `count`, the first on this thread and the others on their own
/// if the system has any left. Once all have ended, it rethrows the first exception.
template <class Work> void run_together(size_t count, const Work &work) {
  std::vector<std::exception_ptr> failures(count);
  const auto attempt = [&](size_t index) {
    try {
      work(index);
    } catch (...) {
      failures[index] = std::current_exception();
    }
  };
  std::vector<std::jthread> helpers;
  for (size_t index = 1; index < count; ++index) {
    try {
      helpers.emplace_back(attempt, index);
    } catch (const std::system_error &) {
      attempt(index);
    }
  }
  if (count != 0)
    attempt(0);
  helpers.clear();
  for (const std::exception_ptr &failure : failures)
    if (failure)
      std::rethrow_exception(failure);
}

} // namespace tandem
