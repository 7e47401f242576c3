// The operations of the CPU device, as jobs for its pool.
#pragma once

#include "driver/cpu/pool.hpp"
#include "driver/driver.hpp"

namespace tandem::driver::cpu {

/// Where an operation runs.
struct task_place {
  pool &threads;
  thread_memory &memory; // the leader's
  const void *owner;
  uint64_t sequence;
};

/// Returns when the operation has ended. `bytes` holds its kernel object or pattern.
void run_task(const operation &work, std::span<const std::byte> bytes, const task_place &place);

} // namespace tandem::driver::cpu
