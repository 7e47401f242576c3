#pragma once

#include <span>
#include <string>

namespace tandem::cli {

struct device_check {
  const char *name;
  /// Runs on the default device. Returns what it measured, if anything, or throws what went wrong.
  std::string (*run)();
};

/// Each check builds on those before it.
std::span<const device_check> self_test();

} // namespace tandem::cli
