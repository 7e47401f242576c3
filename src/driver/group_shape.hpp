#pragma once

#include "driver/driver.hpp"

#include <algorithm>

namespace tandem::driver {

/// A group of at most `items` work-items for a range that is not empty: as long along axis 0 as the
/// range and `limit` allow, with what is left going to the next axes.
extent shape_group(const extent &global_size, uint64_t items, const extent &limit);

/// Calls `run(frame, groups)` for each part of a launch. A part has at most `most_groups` along
/// each axis, and `most_in_all`.
template <class Run>
void cut_launch(const launch &work, const extent &most_groups, uint64_t most_in_all, Run run) {
  tandem_frame frame = work.frame;
  const uint64_t *count = frame.group_count;
  uint64_t *offset = frame.group_offset;
  const extent grid = shape_group(std::to_array(frame.group_count),
                                  std::min(most_in_all, work.part_groups), most_groups);
  const auto groups = [&](size_t axis) {
    return static_cast<uint32_t>(std::min(count[axis] - offset[axis], grid[axis]));
  };
  for (offset[2] = 0; offset[2] < count[2]; offset[2] += grid[2])
    for (offset[1] = 0; offset[1] < count[1]; offset[1] += grid[1])
      for (offset[0] = 0; offset[0] < count[0]; offset[0] += grid[0])
        run(frame, std::array{groups(0), groups(1), groups(2)});
}

} // namespace tandem::driver
