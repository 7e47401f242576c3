// What the stand-ins for all vendors' drivers are made of.
#pragma once

#include "kernel_object.hpp"

#include <tandem/abi/launch_details.h>

#include <sys/mman.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <deque>
#include <functional>
#include <map>

namespace tandem::stand_in {

/// A stream's steps. None runs until somebody has to have the result, so a missing wait shows.
struct backlog {
  void run_until(uint64_t count) {
    for (; ended < count; ++ended, steps.pop_front())
      steps.front()();
  }
  uint64_t added() const { return ended + steps.size(); }

  std::deque<std::function<void()>> steps;
  uint64_t ended = 0;
};

inline void run_groups(const kernel_object &object, const tandem_frame &frame,
                       std::array<unsigned, 3> grid) {
  const uint64_t *first = frame.group_offset, *count = frame.group_count;
  for (uint64_t z = first[2]; z < first[2] + grid[2]; ++z)
    for (uint64_t y = first[1]; y < first[1] + grid[1]; ++y)
      for (uint64_t x = first[0]; x < first[0] + grid[0]; ++x)
        object.run(frame.scratch, x + count[0] * (y + count[1] * z));
}

/// The step for a launch, which copies its three parameters.
inline std::function<void()> launch_step(const void *object, const void *frame, const void *details,
                                         std::array<unsigned, 3> grid) {
  return [object = *static_cast<const kernel_object *>(object),
          frame = *static_cast<const tandem_frame *>(frame),
          aborted = static_cast<const tandem_launch_details *>(details)->aborted, grid] {
    if (object.what == step::abort)
      *aborted = 1;
    else
      run_groups(object, frame, grid);
  };
}

inline std::function<void()> copy_step(void *to, size_t to_pitch, const void *from,
                                       size_t from_pitch, size_t width, size_t rows) {
  return [=] {
    for (size_t row = 0; row < rows; ++row)
      std::memcpy(static_cast<char *>(to) + row * to_pitch,
                  static_cast<const char *>(from) + row * from_pitch, width);
  };
}

/// Allocations, which take the host's memory only where they are touched.
class heap {
public:
  struct block {
    char *start;
    size_t bytes;
    int kind;
  };

  // Fresh memory is not zero.
  void *allocate(size_t bytes, int kind) {
    auto *start = static_cast<char *>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    std::memset(start, 0xcd, std::min<size_t>(bytes, 4096));
    m_blocks[start] = {start, bytes, kind};
    return start;
  }

  bool release(void *start) {
    const auto removed = m_blocks.extract(static_cast<char *>(start));
    return removed && munmap(start, removed.mapped().bytes) == 0;
  }

  /// Null for memory that the host allocated.
  const block *find(const void *address) const {
    const auto *place = static_cast<const char *>(address);
    const auto found = m_blocks.lower_bound(place);
    return found != m_blocks.end() && place < found->first + found->second.bytes ? &found->second
                                                                                 : nullptr;
  }

  bool is_overrun(const void *address, size_t bytes) const {
    const block *found = find(address);
    return found && static_cast<const char *>(address) + bytes > found->start + found->bytes;
  }

private:
  std::map<const char *, block, std::greater<>> m_blocks;
};

/// The tests fail on these words, also where the driver ignores a call's result.
inline bool breaks(bool is_broken, const char *rule) {
  if (is_broken)
    std::fprintf(stderr, "broken rule: %s\n", rule);
  return is_broken;
}

} // namespace tandem::stand_in
