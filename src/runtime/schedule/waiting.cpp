#include "runtime/schedule/waiting.hpp"

#include "runtime/schedule/scheduler.hpp"

namespace tandem {

void wait_for_event(tandem_event &event) {
  if (!event.resolved)
    the_scheduler().wait_until_resolved(event);
  event.wait_until_ended();
}

void wait_for_queue(tandem_queue &queue) {
  if (queue.order.unresolved_count != 0)
    the_scheduler().wait_until_resolved(queue.order);
  queue.streams.drain();
}

void wait_for_buffer(const tandem_buffer &buffer) {
  // The caller may free the host's copy next, so a failure does not cut the waiting short.
  std::exception_ptr failure;
  for (const shared_event &use : the_scheduler().uses_of(buffer)) {
    try {
      wait_for_event(*use);
    } catch (const std::exception &) {
      failure = std::current_exception();
    }
    if (use->line)
      use->line->settle();
  }
  if (failure)
    std::rethrow_exception(failure);
}

std::array<uint64_t, 3> wait_for_times(tandem_event &event) {
  if (!event.times || event.recording != 0)
    throw error(TANDEM_ERROR_INVALID, "the event has no times; submit its command to a queue with "
                                      "the property enable_profiling, outside a graph");
  wait_for_event(event);
  const command_times &times = *event.times;
  // A device's clock drifts from the host's.
  const uint64_t start =
      std::max(times.submitted, times.end ? times.start->timestamp() : times.host_start);
  const uint64_t duration =
      times.end ? times.end->nanoseconds_since(*times.start) : times.host_end - times.host_start;
  return {times.submitted, start, start + duration};
}

} // namespace tandem
