// Device time by kernel, for TANDEM_PROFILE and for `tandem profile`.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tandem {

class kernel_times {
public:
  struct row {
    std::string kernel;
    uint64_t calls = 0;
    uint64_t nanoseconds = 0;
  };

  void add(const std::string &kernel, uint64_t nanoseconds);

  /// The longest total first.
  std::vector<row> rows() const;

  /// Those rows as lines under a heading.
  std::string table() const;

private:
  std::map<std::string, row> m_by_kernel;
};

} // namespace tandem
