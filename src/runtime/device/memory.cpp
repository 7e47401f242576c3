#include "runtime/device/memory.hpp"

#include "base/arithmetic.hpp"
#include "base/once.hpp"

#include <bit>
#include <map>

namespace tandem {
namespace {

struct allocation {
  uint64_t bytes;
  usm_origin origin;
  shared_reference<tandem_context> context;
  std::shared_ptr<void> block;
};

struct allocation_table {
  std::mutex mutex;
  std::map<uintptr_t, allocation> by_address;

  /// Of the allocation that holds the address, or the end.
  auto find(uintptr_t address) {
    const auto after = by_address.upper_bound(address);
    if (after == by_address.begin())
      return by_address.end();
    const auto before = std::prev(after);
    return address - before->first < before->second.bytes ? before : by_address.end();
  }
};

allocation_table &allocations() {
  return made_once([] { return new allocation_table; });
}

const char *name_of(tandem_memory_kind kind) {
  if (kind == TANDEM_MEMORY_HOST)
    return "host";
  return kind == TANDEM_MEMORY_DEVICE ? "device" : "shared";
}

} // namespace

std::shared_ptr<void> allocate_block(tandem_device &device, tandem_memory_kind kind,
                                     uint64_t bytes) {
  const bool bounded = kind != TANDEM_MEMORY_HOST || device.is_host();
  if (bounded && bytes > device.info.max_allocation_bytes)
    throw error(
        TANDEM_ERROR_MEMORY_ALLOCATION, bytes, " bytes of ", name_of(kind),
        " memory are more than the ", device.info.max_allocation_bytes, " that ", device.info.name,
        device.info.max_allocation_bytes < device.info.memory_bytes ? " allows in one allocation"
                                                                    : " has");
  void *address = device.driver->allocate(kind, std::max<uint64_t>(bytes, 1));
  if (!address)
    throw error(TANDEM_ERROR_MEMORY_ALLOCATION, "there is no room for ", bytes, " bytes of ",
                name_of(kind), " memory; ", device.info.name, " has ", device.driver->free_memory(),
                " free");
  return {address, [&device, kind](void *start) { device.driver->release(kind, start); }};
}

void *allocate_usm(tandem_context &context, tandem_device *device, tandem_memory_kind kind,
                   uint64_t bytes, uint64_t alignment) {
  if (kind == TANDEM_MEMORY_UNKNOWN)
    throw error(TANDEM_ERROR_INVALID, "memory must be of the kind host, device or shared");
  if (alignment != 0 && !std::has_single_bit(alignment))
    throw error(TANDEM_ERROR_INVALID, "the alignment ", alignment, " is not a power of two");
  if (kind == TANDEM_MEMORY_HOST)
    device = context.devices.front();
  device = &context.worker_for(device);
  if (kind == TANDEM_MEMORY_SHARED &&
      (device->info.capabilities & TANDEM_HAS_SHARED_ALLOCATIONS) == 0)
    throw error(TANDEM_ERROR_FEATURE_NOT_SUPPORTED, device->info.name,
                " has no shared allocations; use host or device memory");

  bytes = std::max<uint64_t>(bytes, 1);
  alignment = std::max(alignment, driver::allocation_alignment);
  const uint64_t padding = std::min(alignment - driver::allocation_alignment, UINT64_MAX - bytes);
  std::shared_ptr<void> block = allocate_block(*device, kind, bytes + padding);
  const auto start = reinterpret_cast<uintptr_t>(block.get());
  const uintptr_t aligned = round_up(start, alignment);
  void *address = static_cast<char *>(block.get()) + (aligned - start);

  allocation_table &table = allocations();
  const std::lock_guard lock(table.mutex);
  table.by_address.emplace(
      aligned, allocation{bytes, {kind, device}, shared_reference(&context), std::move(block)});
  return address;
}

void free_usm(void *address) {
  if (!address)
    return;
  allocation_table &table = allocations();
  std::unique_lock lock(table.mutex);
  const auto removed = table.by_address.extract(reinterpret_cast<uintptr_t>(address));
  lock.unlock();
  if (!removed)
    throw error(TANDEM_ERROR_INVALID,
                "the pointer to free is not the start of a USM allocation, or was freed before");
}

usm_origin find_usm(const tandem_context &context, const void *address) {
  allocation_table &table = allocations();
  const std::lock_guard lock(table.mutex);
  const auto found = table.find(reinterpret_cast<uintptr_t>(address));
  return found != table.by_address.end() && found->second.context.get() == &context
             ? found->second.origin
             : usm_origin{};
}

} // namespace tandem
