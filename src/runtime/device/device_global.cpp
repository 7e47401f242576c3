#include "runtime/device/device_global.hpp"

#include "base/once.hpp"
#include "runtime/process/fork_guard.hpp"

#include <forward_list>

namespace tandem {
namespace {

// The variable heads a list of these. A table by address would outlive a closed library.
struct device_copy {
  const tandem_device *device;
  void *address;
  const device_copy *next;
};

struct all_copies {
  std::mutex adding;
  std::forward_list<device_copy> storage;
};

void *find_copy(const std::atomic_ref<void *> &head, const tandem_device &device) {
  for (const auto *copy = static_cast<const device_copy *>(head.load()); copy; copy = copy->next)
    if (copy->device == &device)
      return copy->address;
  return nullptr;
}

} // namespace

void *device_copy_of(void *variable, uint64_t bytes, tandem_device &device) {
  const std::atomic_ref head(*static_cast<void **>(variable));
  if (void *known = find_copy(head, device))
    return known;
  refuse_forked_child();
  all_copies &copies = made_once([] { return new all_copies; });
  const std::lock_guard lock(copies.adding);
  if (void *known = find_copy(head, device))
    return known;

  void *address = device.driver->allocate(TANDEM_MEMORY_DEVICE, bytes);
  if (!address)
    throw error(TANDEM_ERROR_MEMORY_ALLOCATION, device.info.name,
                " has no room for a device global of ", bytes, " bytes");
  const std::unique_ptr<driver::stream> stream = device.driver->make_stream();
  stream->enqueue(driver::plain_copy(address, variable, bytes));
  stream->drain();
  head = &copies.storage.emplace_front(&device, address, static_cast<device_copy *>(head.load()));
  return address;
}

} // namespace tandem
