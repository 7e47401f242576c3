// The C interface to devices, contexts and kernels.
#include "runtime/lifetime/platform.hpp"
#include "runtime/device/relations.hpp"
#include "runtime/lifetime/closing.hpp"
#include "runtime/operation/kernel.hpp"
#include "runtime/operation/registry.hpp"
#include "runtime/process/guard.hpp"

#include <algorithm>

using namespace tandem;

tandem_status tandem_devices(tandem_device *const **devices, size_t *count) {
  return guarded([&] {
    const platform &opened = the_platform();
    *devices = opened.devices.data();
    *count = opened.devices.size();
    if (opened.failure)
      std::rethrow_exception(opened.failure);
  });
}

const char *tandem_unusable_devices() { return the_platform().passed_over.c_str(); }

const tandem_device_info *tandem_device_describe(const tandem_device *device) {
  return &device->info;
}

tandem_status tandem_device_free_memory(tandem_device *device, uint64_t *bytes) {
  return guarded([&] { *bytes = device->driver->free_memory(); });
}

tandem_status tandem_device_part(tandem_device *device, uint32_t first_unit, uint32_t units,
                                 tandem_device **part) {
  return guarded([&] { *part = &part_of(*device, first_unit, units); });
}

tandem_device *tandem_device_parent(const tandem_device *device) { return device->parent; }

tandem_status tandem_peer_query(tandem_device *device, tandem_device *peer,
                                tandem_peer_access access, int *is_possible) {
  return guarded([&] { *is_possible = can_reach(*device, *peer, access) ? 1 : 0; });
}

tandem_status tandem_peer_enable(tandem_device *device, tandem_device *peer, int is_enabled) {
  return guarded([&] { set_peer_access(*device, *peer, is_enabled != 0); });
}

tandem_status tandem_context_create(tandem_device *const *devices, size_t count,
                                    tandem_payload handler, tandem_context **context) {
  return guarded([&] {
    const keepsake owner = adopt(handler);
    *context = new tandem_context({devices, count}, handler.data, owner);
  });
}

tandem_status tandem_context_default(tandem_device *device, tandem_context **context) {
  return guarded([&] { *context = default_context(*device).detach(); });
}

void tandem_context_retain(tandem_context *context) { context->retain(); }

void tandem_context_release(tandem_context *context) { context->release(); }

size_t tandem_context_devices(const tandem_context *context, tandem_device *const **devices) {
  *devices = context->devices.data();
  return context->devices.size();
}

void *tandem_context_handler(const tandem_context *context) { return context->handler; }

int tandem_kernel_runs_on(tandem_kernel *kernel, tandem_device *device, const char **target) {
  const char *found = nullptr;
  guarded([&] { found = target_of(*kernel, *device); });
  if (target)
    *target = found;
  return found ? 1 : 0;
}

tandem_status tandem_kernel_max_group_size(tandem_kernel *kernel, tandem_device *device,
                                           uint64_t *items) {
  return guarded([&] { *items = max_group_size(*kernel, *device); });
}

void tandem_kernel_register(tandem_kernel *kernel) {
  guarded([&] { register_kernel(*kernel); });
}

size_t tandem_kernels(tandem_kernel **kernels, size_t room) {
  std::vector<tandem_kernel *> all;
  guarded([&] { all = registered_kernels(); });
  std::copy_n(all.begin(), std::min(room, all.size()), kernels);
  return all.size();
}

tandem_kernel *tandem_kernel_find(const void *identity) { return find_kernel(identity); }

void tandem_kernel_unload(tandem_kernel *kernel) {
  guarded([&] { unload_kernel(*kernel); });
}
