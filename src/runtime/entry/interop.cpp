#include "runtime/entry/interop.hpp"

#include "base/once.hpp"
#include "runtime/operation/native_object.hpp"
#include "runtime/schedule/dispatch.hpp"

namespace tandem {
namespace {

// Kernels are loaded for each twin, so there is one for each native context. Null for its own.
tandem_device *twin_in(tandem_device &device, uintptr_t context) {
  static std::mutex mutex;
  auto &twins = made_once(
      [] { return new std::map<std::pair<tandem_device *, uintptr_t>, tandem_device *>; });
  const std::lock_guard lock(mutex);
  tandem_device *&known = twins[{&device, context}];
  if (!known)
    if (std::unique_ptr<driver::device> made = device.driver->twin_in(context))
      known = new tandem_device(std::move(made), &device);
  return known;
}

// The stream of a command that has ended may hold later work, which the marker must not wait for.
shared_marker marker_after(tandem_event &event) {
  if (event.is_in_stream())
    if (shared_marker point = event.line->marker_for(event.sequence))
      return point;
  const std::unique_ptr<driver::stream> idle = event.queue->info.device->driver->make_stream();
  shared_marker reached = idle->record(false);
  reached->wait();
  return reached;
}

} // namespace

shared_reference<tandem_context> adopt_context(std::span<tandem_device *const> candidates,
                                               uintptr_t handle, void *handler,
                                               keepsake handler_owner) {
  require_handle(handle, "context");
  for (tandem_device *const &device : candidates) {
    if (!device->driver->is_in(handle))
      continue;
    auto made = shared_reference<tandem_context>::make(std::span(&device, 1), handler,
                                                       std::move(handler_owner));
    made->twin = twin_in(*device, handle);
    return made;
  }
  throw error(TANDEM_ERROR_INVALID, "the native context holds no visible device; "
                                    "TANDEM_DEVICES has to name its driver");
}

std::shared_ptr<timeline> adopt_stream(const tandem_context &context, uintptr_t handle) {
  for (tandem_device *member : context.devices) {
    tandem_device &worker = context.worker_for(member);
    if (std::unique_ptr<driver::stream> adopted = worker.driver->adopt_stream(handle))
      return timeline::make(worker, std::move(adopted));
  }
  throw error(TANDEM_ERROR_INVALID, "the native queue is not of this context and its devices; "
                                    "pass the result of make_context for its own");
}

shared_event adopt_events(const tandem_context &context, std::span<const uintptr_t> handles) {
  tandem_device &device = context.first_worker();
  shared_event event = shared_event::make(&transfer_queue_of(device));
  for (const uintptr_t handle : handles) {
    require_handle(handle, "event");
    if (!event->adopted.emplace_back(device.driver->adopt_marker(handle)))
      throw error(TANDEM_ERROR_FEATURE_NOT_SUPPORTED, "the driver ", device.info.driver,
                  " has no native events");
  }
  event->resolved = true;
  return event;
}

uintptr_t native_handle_of(tandem_event &event, size_t index) {
  if (index < event.adopted.size())
    return event.adopted[index]->native_handle();
  if (index != 0)
    return 0;
  if (!event.resolved)
    the_scheduler().wait_until_resolved(event);
  static std::mutex lending;
  const std::lock_guard lock(lending);
  if (!event.lent)
    event.lent = marker_after(event);
  return event.lent->native_handle();
}

} // namespace tandem
