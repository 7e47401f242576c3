#include "driver/opencl/context.hpp"

#include "base/arithmetic.hpp"

namespace tandem::driver::opencl {

cl_context context::handle() {
  if (!m_handle.load(std::memory_order_acquire)) [[unlikely]]
    open();
  return m_handle;
}

void context::open() {
  const std::lock_guard lock(m_opening);
  if (m_handle)
    return;
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, query<cl_context_properties>(CL_DEVICE_PLATFORM), 0};
  cl_int outcome = CL_SUCCESS;
  cl_context made =
      m_calls.context_create(properties.data(), 1, &m_device, nullptr, nullptr, &outcome);
  check(outcome, "opening the device");
  m_aborted =
      static_cast<uint32_t *>(m_calls.allocate_host(made, nullptr, sizeof *m_aborted, 0, &outcome));
  check(outcome, "opening the device");
  *m_aborted = 0;
  m_handle.store(made, std::memory_order_release);
}

void *context::allocate(tandem_memory_kind kind, uint64_t bytes) {
  if (__builtin_add_overflow(bytes, allocation_alignment, &bytes))
    return nullptr;
  const auto with_device =
      kind == TANDEM_MEMORY_DEVICE ? m_calls.allocate_device : m_calls.allocate_shared;
  cl_int outcome = CL_SUCCESS;
  void *start = kind == TANDEM_MEMORY_HOST
                    ? m_calls.allocate_host(handle(), nullptr, bytes, 0, &outcome)
                    : with_device(handle(), m_device, nullptr, bytes, 0, &outcome);
  if (!start)
    return nullptr; // drivers disagree on the code for a lack of room
  if (kind != TANDEM_MEMORY_HOST)
    m_allocated_bytes +=
        ask<size_t>(m_calls.pointer_query, handle(), start, CL_MEM_ALLOC_SIZE_INTEL);
  return reinterpret_cast<void *>(
      round_up(reinterpret_cast<uintptr_t>(start), allocation_alignment));
}

void context::release(tandem_memory_kind kind, void *address) noexcept {
  cl_context opened = m_handle;
  if (kind != TANDEM_MEMORY_HOST)
    m_allocated_bytes -=
        ask<size_t>(m_calls.pointer_query, opened, address, CL_MEM_ALLOC_SIZE_INTEL);
  m_calls.free_memory(
      opened, ask<void *>(m_calls.pointer_query, opened, address, CL_MEM_ALLOC_BASE_PTR_INTEL));
}

bool context::owns(const void *address) {
  return ask<void *>(m_calls.pointer_query, handle(), address, CL_MEM_ALLOC_BASE_PTR_INTEL) !=
         nullptr;
}

void context::check_commands(cl_int outcome) const {
  check(outcome, "running a queue's commands");
  if (std::atomic_ref(*m_aborted).load(std::memory_order_relaxed) != 0)
    throw error(TANDEM_ERROR_RUNTIME, "a kernel called abort, or an assertion in it failed");
}

uint64_t context::host_time(uint64_t device_time, uint64_t device_reading, uint64_t host_reading) {
  std::call_once(m_synchronised, [&] { m_clock_offset = host_reading - device_reading; });
  return device_time + m_clock_offset;
}

} // namespace tandem::driver::opencl
