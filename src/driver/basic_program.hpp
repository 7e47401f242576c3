// What the drivers share whose kernels take a tandem_launch_details.
#pragma once

#include "driver/group_shape.hpp"

#include <algorithm>
#include <atomic>

namespace tandem::driver {

class basic_program : public program {
public:
  uint64_t max_group_size() const override { return m_max_group_size; }
  uint64_t max_local_bytes() const override { return m_max_local_bytes; }
  extent range_group(const extent &global_size) const override;

protected:
  explicit basic_program(const tandem_device_info &info) : m_info(info) {}

  /// Takes what the driver says of the loaded kernel. A `group_size` of zero sets no limit.
  void set_limits(uint64_t group_size, uint64_t static_local_bytes);

  static uint64_t group_items(const launch &work) {
    return uint64_t{work.local_size[0]} * work.local_size[1] * work.local_size[2];
  }

  /// Calls `run(frame, groups)` for each part of a launch that is cut to at most `most_groups`, and
  /// to 2^31 work-items: devices count them in 32 bits, whether or not their drivers say so.
  template <class Run>
  static void for_each_part(const launch &work, const extent &most_groups, Run run) {
    tandem_frame frame = work.frame;
    const uint64_t *count = frame.group_count;
    uint64_t *offset = frame.group_offset;
    const extent grid = shape_group(
        std::to_array(frame.group_count),
        std::min((uint64_t{1} << 31) / group_items(work), work.part_groups), most_groups);
    const auto groups = [&](size_t axis) {
      return static_cast<uint32_t>(std::min(count[axis] - offset[axis], grid[axis]));
    };
    for (offset[2] = 0; offset[2] < count[2]; offset[2] += grid[2])
      for (offset[1] = 0; offset[1] < count[1]; offset[1] += grid[1])
        for (offset[0] = 0; offset[0] < count[0]; offset[0] += grid[0])
          run(frame, std::array{groups(0), groups(1), groups(2)});
  }

private:
  const tandem_device_info &m_info;
  uint64_t m_max_group_size = 1;
  uint64_t m_max_local_bytes = 0;
};

/// Throws if a kernel has ever set this tandem_launch_details::aborted.
void check_not_aborted(uint32_t &flag);

} // namespace tandem::driver
