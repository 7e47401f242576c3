#pragma once

#include "driver/driver.hpp"

namespace tandem::driver {

/// What a driver tells of memory or of a kernel.
struct foreign_facts {
  uint64_t bytes = 0;
  std::string name = {};
  uint32_t argument_count = 0;
  uint64_t max_group_size = 0;
  extent required_group = {};
};

/// The memory, programs and kernels that a program has made itself, in a device's context.
/// Thread-safe.
class foreign_objects : public object {
public:
  /// Builds a program. Throws if the handle is of no use here.
  virtual foreign_facts prepare(tandem_native_kind kind, uintptr_t handle) = 0;
  virtual void retain(tandem_native_kind, uintptr_t) noexcept {}
  virtual void release(tandem_native_kind, uintptr_t) noexcept {}
  /// Memory, with a reference, that stands for a part of one of the device's allocations.
  virtual uintptr_t view(void *address, uint64_t bytes) = 0;
  /// These two wait.
  virtual void read(uintptr_t memory, void *destination, uint64_t bytes) = 0;
  virtual void write(uintptr_t memory, const void *source, uint64_t bytes) = 0;
};

} // namespace tandem::driver
