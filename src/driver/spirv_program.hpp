// What OpenCL and Level Zero share: the calling convention of <tandem/abi/spirv.h>.
#pragma once

#include "driver/basic_program.hpp"

#include <tandem/abi/spirv.h>

#include <mutex>

namespace tandem::driver {

class spirv_program : public basic_program {
protected:
  spirv_program(const tandem_device_info &info, const tandem_kernel &kernel);

  /// A null value asks for so much local memory.
  virtual void set_argument(tandem_spirv_parameter parameter, size_t bytes,
                            const void *value) const = 0;

  /// Sets the arguments of each part of the launch, and then calls `run(items, groups)`. One thread
  /// at a time does, since arguments are state of the kernel.
  template <class Run>
  void launch_parts(const launch &work, uint32_t *aborted, const extent &most_groups,
                    Run run) const {
    const std::lock_guard lock(m_launching);
    set_arguments(work, aborted);
    for_each_part(work, most_groups, [&](const tandem_frame &frame, const auto &groups) {
      set_argument(TANDEM_SPIRV_FRAME, sizeof frame, &frame);
      run(static_cast<uint32_t>(group_items(work)), groups);
    });
  }

private:
  void set_arguments(const launch &work, uint32_t *aborted) const;

  mutable std::mutex m_launching;
  mutable std::vector<uint64_t> m_padded_object;
};

/// The largest kernel object, where all parameters together may have so many bytes.
uint32_t spirv_object_limit(uint64_t parameter_bytes);

/// Of a device's sizes, those that the CPU device has too, so that any kernel can be tried there.
template <class Sizes> uint32_t spirv_sub_group_sizes(const Sizes &offered) {
  uint32_t sizes = 0;
  for (const auto size : offered)
    sizes |= size == 8 || size == 16 || size == 32 ? size : 0;
  return sizes;
}

/// Intel's matrix units serve a device's narrowest sub-groups.
inline uint32_t intel_matrix_lanes(uint32_t sub_group_sizes) {
  return (sub_group_sizes & 8) != 0 ? 8 : sub_group_sizes & 16;
}

} // namespace tandem::driver
