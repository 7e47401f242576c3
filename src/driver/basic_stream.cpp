#include "driver/basic_stream.hpp"

#include "driver/host_transfer.hpp"

#include <algorithm>
#include <bit>

namespace tandem::driver {
namespace {

constexpr uint64_t most_bytes = 1 << 30;

} // namespace

void basic_stream::enqueue(const operation &work) {
  if (const auto *kernel = std::get_if<launch>(&work))
    start(*kernel);
  else if (const auto *copy = std::get_if<tandem_copy>(&work))
    copy_box(*copy);
  else if (const auto *fill = std::get_if<tandem_fill>(&work))
    fill_memory(*fill);
  else if (const auto *foreign = std::get_if<foreign_launch>(&work))
    start_foreign(*foreign);
}

void basic_stream::copy_rectangle(const rectangle &copy) {
  for (uint64_t row = 0; row < copy.rows; ++row)
    copy_bytes(copy.destination + row * copy.destination_pitch,
               copy.source + row * copy.source_pitch, copy.width);
}

void basic_stream::copy_run(char *destination, const char *source, uint64_t bytes) {
  for (uint64_t done = 0; done < bytes && destination != source; done += most_bytes)
    copy_bytes(destination + done, source + done, std::min(most_bytes, bytes - done));
}

void basic_stream::copy_box(const tandem_copy &copy) {
  const auto [width, rows, slices] = copy.extent;
  const uint64_t *to = copy.destination_pitch, *from = copy.source_pitch;
  const bool is_regular = width <= std::min(to[0], from[0]) && copy.destination != copy.source;
  const uint64_t step =
      is_regular ? std::max<uint64_t>(most_bytes / std::max(to[0], from[0]), 1) : 1;
  for (uint64_t slice = 0; slice < slices; ++slice) {
    for (uint64_t row = 0; row < rows; row += step) {
      char *destination = static_cast<char *>(copy.destination) + row * to[0] + slice * to[1];
      const char *source = static_cast<const char *>(copy.source) + row * from[0] + slice * from[1];
      if (const uint32_t count = std::min(step, rows - row); count == 1)
        copy_run(destination, source, width);
      else
        copy_rectangle({destination, source, static_cast<uint32_t>(to[0]),
                        static_cast<uint32_t>(from[0]), static_cast<uint32_t>(width), count});
    }
  }
}

void basic_stream::fill_memory(const tandem_fill &fill) {
  char *first = static_cast<char *>(fill.destination);
  const uint64_t length = fill.pattern_bytes, bytes = length * fill.count;
  if (!knows(first)) {
    drain();
    fill_on_host(fill, 0, fill.count);
  } else if (std::has_single_bit(length) && length <= m_longest_word &&
             reinterpret_cast<uintptr_t>(first) % length == 0) {
    for (uint64_t done = 0; done < bytes; done += most_bytes)
      fill_words({sizeof fill, first + done, fill.pattern, length,
                  std::min(most_bytes, bytes - done) / length});
  } else {
    copy_run(first, static_cast<const char *>(fill.pattern), length);
    drain(); // the pattern is only lent
    for (uint64_t done = length; done < bytes; done *= 2)
      copy_run(first + done, first, std::min(done, bytes - done));
  }
}

} // namespace tandem::driver
