#include "driver/opencl/memory.hpp"

#include "base/arithmetic.hpp"

#include <utility>

namespace tandem::driver::opencl {

memory::memory(const api &calls, cl_context owner, cl_device_id device, memory_model model)
    : m_calls(calls), m_context(owner), m_device(device), m_model(model) {}

void *memory::allocate_block(tandem_memory_kind kind, uint64_t bytes) const {
  if (m_model == memory_model::svm) {
    // The host reaches coarse memory only by mapping it.
    const cl_svm_mem_flags grain = kind == TANDEM_MEMORY_DEVICE ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER;
    return m_calls.svm_allocate(m_context, CL_MEM_READ_WRITE | grain, bytes, 0);
  }
  if (kind == TANDEM_MEMORY_HOST)
    return m_calls.allocate_host(m_context, nullptr, bytes, 0, nullptr);
  const auto with_device =
      kind == TANDEM_MEMORY_DEVICE ? m_calls.allocate_device : m_calls.allocate_shared;
  return with_device(m_context, m_device, nullptr, bytes, 0, nullptr);
}

void *memory::allocate(tandem_memory_kind kind, uint64_t bytes) {
  if (__builtin_add_overflow(bytes, allocation_alignment, &bytes))
    return nullptr;
  const auto *start = static_cast<const char *>(allocate_block(kind, bytes));
  if (!start)
    return nullptr; // drivers disagree on the code for a lack of room
  const std::lock_guard lock(m_mutex);
  m_blocks[start] = {bytes, kind == TANDEM_MEMORY_HOST};
  m_allocated_bytes += kind == TANDEM_MEMORY_HOST ? 0 : bytes;
  ++m_changes;
  return reinterpret_cast<void *>(
      round_up(reinterpret_cast<uintptr_t>(start), allocation_alignment));
}

void memory::release(void *address) noexcept {
  std::unique_lock lock(m_mutex);
  const auto found = m_blocks.extract(m_blocks.lower_bound(static_cast<const char *>(address)));
  m_allocated_bytes -= found.mapped().is_host ? 0 : found.mapped().bytes;
  ++m_changes;
  lock.unlock();
  if (m_model == memory_model::svm)
    m_calls.svm_free(m_context, const_cast<char *>(found.key()));
  else
    m_calls.free_memory(m_context, const_cast<char *>(found.key()));
}

uint64_t memory::allocated_bytes() const {
  const std::lock_guard lock(m_mutex);
  return m_allocated_bytes;
}

bool memory::holds(const void *address) const {
  const std::lock_guard lock(m_mutex);
  const auto found = m_blocks.lower_bound(static_cast<const char *>(address));
  return found != m_blocks.end() &&
         std::less<const void *>()(address, found->first + found->second.bytes);
}

void memory::open_to(cl_kernel kernel, uint64_t &known) const {
  const auto configure = [&](cl_kernel_exec_info what, size_t bytes, const void *value) {
    check(m_calls.kernel_configure(kernel, what, bytes, value), "opening memory to a kernel");
  };
  if (m_model == memory_model::svm) {
    const std::lock_guard lock(m_mutex);
    if (known == m_changes)
      return;
    std::vector<const void *> starts;
    starts.reserve(m_blocks.size());
    for (const auto &[start, extent] : m_blocks)
      starts.push_back(start);
    configure(CL_KERNEL_EXEC_INFO_SVM_PTRS, std::span(starts).size_bytes(), starts.data());
    known = m_changes;
  } else if (known == 0) {
    constexpr cl_bool allowed = CL_TRUE;
    configure(CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, sizeof allowed, &allowed);
    configure(CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, sizeof allowed, &allowed);
    if (ask<cl_bitfield>(m_calls.device_query, m_device,
                         CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL) != 0)
      configure(CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL, sizeof allowed, &allowed);
    known = 1;
  }
}

cl_int memory::pass(cl_kernel kernel, cl_uint index, const void *address) const {
  const auto call = m_model == memory_model::svm ? m_calls.svm_argument : m_calls.pointer_argument;
  return call(kernel, index, address);
}

void memory::copy(cl_command_queue queue, void *destination, const void *source,
                  uint64_t bytes) const {
  const auto call = m_model == memory_model::svm ? m_calls.svm_copy : m_calls.copy;
  check(call(queue, CL_FALSE, destination, source, bytes, 0, nullptr, nullptr), "copying memory");
}

void memory::fill(cl_command_queue queue, const tandem_fill &words) const {
  const auto call = m_model == memory_model::svm ? m_calls.svm_fill : m_calls.fill;
  check(call(queue, words.destination, words.pattern, words.pattern_bytes,
             words.pattern_bytes * words.count, 0, nullptr, nullptr),
        "filling memory");
}

} // namespace tandem::driver::opencl
