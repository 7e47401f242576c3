#pragma once

#include "driver/driver.hpp"
#include "driver/opencl/api.hpp"

#include <map>
#include <mutex>

namespace tandem::driver::opencl {

/// Whether a device's memory comes from Intel's extension for USM, or from shared virtual memory.
enum class memory_model { usm, svm };

/// A context's allocations. Thread-safe.
class memory {
public:
  memory(const api &calls, cl_context owner, cl_device_id device, memory_model model);

  /// Takes `allocation_alignment` bytes more, since OpenCL aligns to no more than 128.
  void *allocate(tandem_memory_kind kind, uint64_t bytes);
  void release(void *address) noexcept;
  /// Device and shared memory that this process holds.
  uint64_t allocated_bytes() const;
  bool holds(const void *address) const;

  /// Lets the kernel follow the pointers inside its object, which the driver cannot see. `known`
  /// starts at zero, and tells which allocations the kernel has been given.
  void open_to(cl_kernel kernel, uint64_t &known) const;
  cl_int pass(cl_kernel kernel, cl_uint index, const void *address) const;

  void copy(cl_command_queue queue, void *destination, const void *source, uint64_t bytes) const;
  void fill(cl_command_queue queue, const tandem_fill &words) const;

private:
  struct block {
    uint64_t bytes;
    bool is_host;
  };

  void *allocate_block(tandem_memory_kind kind, uint64_t bytes) const;

  const api &m_calls;
  cl_context m_context;
  cl_device_id m_device;
  memory_model m_model;
  mutable std::mutex m_mutex;
  std::map<const char *, block, std::greater<>> m_blocks;
  uint64_t m_allocated_bytes = 0;
  uint64_t m_changes = 1;
};

} // namespace tandem::driver::opencl
