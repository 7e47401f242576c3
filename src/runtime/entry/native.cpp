// The C interface to the vendors' objects.
#include "runtime/entry/interop.hpp"
#include "runtime/operation/kernel.hpp"
#include "runtime/operation/native_object.hpp"
#include "runtime/process/guard.hpp"

using namespace tandem;

tandem_status tandem_device_native_platform(tandem_device *device, uintptr_t *handle) {
  return guarded([&] { *handle = device->driver->native_platform(); });
}

tandem_status tandem_device_native(tandem_device *device, uintptr_t *handle) {
  return guarded([&] { *handle = device->driver->native_handle(); });
}

tandem_status tandem_device_native_context(tandem_device *device, uintptr_t *handle) {
  return guarded([&] { *handle = device->driver->native_context(); });
}

tandem_status tandem_context_native(tandem_context *context, uintptr_t *handle) {
  return tandem_device_native_context(&context->first_worker(), handle);
}

tandem_status tandem_context_adopt(tandem_device *const *devices, size_t count, uintptr_t handle,
                                   tandem_payload handler, tandem_context **context) {
  return guarded([&] {
    *context = adopt_context({devices, count}, handle, handler.data, adopt(handler)).detach();
  });
}

tandem_device *tandem_device_visible(tandem_device *device) { return device->visible; }

tandem_status tandem_queue_native(tandem_queue *queue, uintptr_t *handle) {
  return guarded([&] {
    queue->streams.stop_overlap();
    *handle = queue->line->share_stream();
  });
}

tandem_status tandem_queue_adopt(tandem_context *context, uintptr_t handle, tandem_payload handler,
                                 tandem_queue **queue) {
  return guarded([&] {
    const keepsake owner = adopt(handler);
    *queue = new tandem_queue(context, adopt_stream(*context, handle), TANDEM_QUEUE_IN_ORDER,
                              handler.data, owner);
  });
}

tandem_status tandem_event_native(tandem_event *event, size_t index, uintptr_t *handle) {
  return guarded([&] { *handle = native_handle_of(*event, index); });
}

tandem_status tandem_event_adopt(tandem_context *context, const uintptr_t *handles, size_t count,
                                 tandem_event **event) {
  return guarded([&] { *event = adopt_events(*context, {handles, count}).detach(); });
}

tandem_status tandem_kernel_native(tandem_kernel *kernel, tandem_context *context,
                                   tandem_native_kind kind, uintptr_t *handle) {
  return guarded([&] { *handle = native_handle_of(*kernel, context->first_worker(), kind); });
}

tandem_status tandem_task_native_memory(tandem_queue *queue, void *address, uint64_t bytes,
                                        uintptr_t *handle) {
  return guarded([&] { *handle = view_for_task(*queue->info.device, address, bytes); });
}

tandem_status tandem_native_adopt(tandem_context *context, tandem_native_kind kind,
                                  uintptr_t handle, tandem_native **native) {
  return guarded([&] { *native = new tandem_native(context->first_worker(), kind, handle); });
}

void tandem_native_retain(tandem_native *native) { native->retain(); }

void tandem_native_release(tandem_native *native) { native->release(); }

const tandem_native_info *tandem_native_describe(const tandem_native *native) {
  return &native->info();
}

tandem_status tandem_native_handle(tandem_native *native, uintptr_t *handle) {
  return guarded([&] { *handle = native->share(); });
}

tandem_status tandem_native_read(tandem_native *memory, void *destination, uint64_t bytes) {
  return guarded([&] { memory->read(destination, bytes); });
}

tandem_status tandem_native_write(tandem_native *memory, const void *source, uint64_t bytes) {
  return guarded([&] { memory->write(source, bytes); });
}
