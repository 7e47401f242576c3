// Copies and fills done by the calling thread, in pieces so that threads can share one.
#pragma once

#include <tandem/abi/runtime.h>

namespace tandem::driver {

/// Copies the bytes [first, end), counted along the rows.
void copy_on_host(const tandem_copy &copy, uint64_t first, uint64_t end);

/// Writes the repetitions [first, end) of the pattern.
void fill_on_host(const tandem_fill &fill, uint64_t first, uint64_t end);

} // namespace tandem::driver
