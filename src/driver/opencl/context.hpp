#pragma once

#include "driver/driver.hpp"
#include "driver/opencl/api.hpp"

#include <atomic>
#include <mutex>

namespace tandem::driver::opencl {

/// A device's own OpenCL context, and the memory in it. Thread-safe.
class context {
public:
  context(const api &calls, cl_device_id device) : m_calls(calls), m_device(device) {}

  const api &calls() const { return m_calls; }
  cl_device_id device() const { return m_device; }
  /// Opens the device the first time.
  cl_context handle();

  template <class Value> Value query(cl_device_info what) const {
    return ask<Value>(m_calls.device_query, m_device, what);
  }

  /// Takes `allocation_alignment` bytes more, since OpenCL aligns to no more than 128.
  void *allocate(tandem_memory_kind kind, uint64_t bytes);
  void release(tandem_memory_kind kind, void *address) noexcept;
  /// Device and shared memory that this process holds.
  uint64_t allocated_bytes() const { return m_allocated_bytes; }
  /// Whether the address lies in an allocation of this context.
  bool owns(const void *address);

  /// See tandem_launch_details::aborted.
  uint32_t *abort_flag() const { return m_aborted; }
  /// Throws unless the outcome of a wait is good, and no kernel has ever aborted.
  void check_commands(cl_int outcome) const;

  /// The host's time for one of the device's, given a pair of readings that were taken together.
  /// Only the first pair counts, so that times stay in order.
  uint64_t host_time(uint64_t device_time, uint64_t device_reading, uint64_t host_reading);

private:
  void open();

  const api m_calls;
  cl_device_id m_device;
  std::mutex m_opening;
  std::atomic<cl_context> m_handle = nullptr;
  uint32_t *m_aborted = nullptr;
  std::atomic<uint64_t> m_allocated_bytes = 0;
  std::once_flag m_synchronised;
  uint64_t m_clock_offset = 0;
};

} // namespace tandem::driver::opencl
