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
    cut_launch(work, most_groups, (uint64_t{1} << 31) / group_items(work), run);
  }

private:
  const tandem_device_info &m_info;
  uint64_t m_max_group_size = 1;
  uint64_t m_max_local_bytes = 0;
};

/// Throws if a kernel has ever set this tandem_launch_details::aborted.
void check_not_aborted(uint32_t &flag);

} // namespace tandem::driver
