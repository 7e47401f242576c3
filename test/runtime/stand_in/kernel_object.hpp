// The one kernel of the runtime's tests. The stand-ins and the CPU call it; for OpenCL it is
// compiled.
#pragma once

#include <cstdint>

namespace tandem::stand_in {

enum class step : uint64_t {
  append_digit, // so that the result spells the order of commands
  increment,
  mark_group,
  mix,
  use_scratch, // counts the zeros at its start, and fills the rest
  abort,
};

struct kernel_object {
  step what;
  void *out;
  const void *in;
  uint64_t value;

  /// Once for each group.
  void run(void *scratch, uint64_t linear_group) const {
    auto *number = static_cast<uint64_t *>(out);
    switch (what) {
    case step::append_digit:
      *number = 10 * *number + value;
      break;
    case step::increment:
      ++*number;
      break;
    case step::mark_group:
      ++static_cast<char *>(out)[linear_group];
      break;
    case step::mix:
      *number = 31 * *number + *static_cast<const uint64_t *>(in) + value;
      break;
    case step::use_scratch:
      for (uint64_t i = 0; i < 256; ++i)
        *number += static_cast<char *>(scratch)[i] == 0 ? 1 : 0;
      __builtin_memset(static_cast<char *>(scratch) + 256, 1, value - 256);
      break;
    case step::abort:
      __builtin_trap();
    }
  }
};

} // namespace tandem::stand_in
