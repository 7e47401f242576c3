#include "driver/host_transfer.hpp"

#include <algorithm>
#include <cstring>

namespace tandem::driver {

void copy_on_host(const tandem_copy &copy, uint64_t first, uint64_t end) {
  while (first < end) {
    const uint64_t column = first % copy.extent[0];
    const uint64_t row = first / copy.extent[0] % copy.extent[1];
    const uint64_t slice = first / copy.extent[0] / copy.extent[1];
    const auto offset = [&](const uint64_t *pitch) {
      return column + row * pitch[0] + slice * pitch[1];
    };
    const uint64_t bytes = std::min(copy.extent[0] - column, end - first);
    std::memmove(static_cast<char *>(copy.destination) + offset(copy.destination_pitch),
                 static_cast<const char *>(copy.source) + offset(copy.source_pitch), bytes);
    first += bytes;
  }
}

void fill_on_host(const tandem_fill &fill, uint64_t first, uint64_t end) {
  char *start = static_cast<char *>(fill.destination) + first * fill.pattern_bytes;
  const uint64_t bytes = (end - first) * fill.pattern_bytes;
  if (fill.pattern_bytes == 1) {
    std::memset(start, *static_cast<const unsigned char *>(fill.pattern), bytes);
    return;
  }
  // The block that is repeated doubles only while it fits the first-level cache.
  constexpr uint64_t cached_bytes = 8 << 10;
  std::memcpy(start, fill.pattern, fill.pattern_bytes);
  for (uint64_t done = fill.pattern_bytes, block = done; done < bytes;) {
    const uint64_t step = std::min(block, bytes - done);
    std::memcpy(start + done, start, step);
    done += step;
    if (block < cached_bytes)
      block = done;
  }
}

} // namespace tandem::driver
