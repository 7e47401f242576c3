// The C interface to queues, events and graphs.
#include "runtime/process/guard.hpp"
#include "runtime/schedule/scheduler.hpp"
#include "runtime/schedule/submit.hpp"
#include "runtime/schedule/waiting.hpp"

#include <algorithm>

using namespace tandem;

tandem_status tandem_queue_create(tandem_context *context, tandem_device *device, uint32_t flags,
                                  tandem_payload handler, tandem_queue **queue) {
  return guarded([&] {
    const keepsake owner = adopt(handler);
    *queue = new tandem_queue(context, timeline::make(context->worker_for(device)), flags,
                              handler.data, owner);
  });
}

void tandem_queue_retain(tandem_queue *queue) { queue->retain(); }

void tandem_queue_release(tandem_queue *queue) { queue->release(); }

const tandem_queue_info *tandem_queue_describe(const tandem_queue *queue) { return &queue->info; }

tandem_status tandem_queue_submit(tandem_queue *queue, const tandem_command *command,
                                  tandem_event **event) {
  return guarded([&] {
    keepsake payload = adopt(command->payload);
    shared_event submitted = submit(*queue, *command, payload, event != nullptr);
    if (event)
      *event = submitted.detach();
  });
}

tandem_status tandem_queue_wait(tandem_queue *queue) {
  return guarded([&] { wait_for_queue(*queue); });
}

int tandem_queue_is_empty(tandem_queue *queue) {
  bool is_empty = true;
  guarded([&] { is_empty = queue->is_empty(); });
  return is_empty ? 1 : 0;
}

uint32_t tandem_queue_set_launch_parts(tandem_queue *queue, uint32_t parts) {
  return queue->launch_parts.exchange(parts, std::memory_order_relaxed);
}

int tandem_queue_take_error(tandem_queue *queue, tandem_async_error *error) {
  const std::optional<tandem_queue::async_error> oldest = queue->take_error();
  if (!oldest)
    return 0;
  error->status = publish({oldest->status, oldest->message.c_str()});
  error->thrown = oldest->thrown;
  return 1;
}

void tandem_event_retain(tandem_event *event) { event->retain(); }

void tandem_event_release(tandem_event *event) { event->release(); }

tandem_status tandem_event_wait(tandem_event *event) {
  return guarded([&] {
    wait_for_event(*event);
    if (event->line)
      event->line->settle();
  });
}

tandem_event_state tandem_event_poll(tandem_event *event) { return event->poll(); }

tandem_queue *tandem_event_queue(const tandem_event *event) { return event->queue.get(); }

size_t tandem_event_predecessors(tandem_event *event, tandem_event **predecessors, size_t room) {
  std::vector<shared_event> all;
  guarded([&] { all = the_scheduler().predecessors_of(*event); });
  for (size_t index = 0; index < std::min(room, all.size()); ++index)
    predecessors[index] = all[index].detach();
  return all.size();
}

tandem_queue *tandem_event_troubled_queue(const tandem_event *event, size_t index) {
  return index < event->troubled.size() ? event->troubled[index].get() : nullptr;
}

tandem_status tandem_event_times(tandem_event *event, uint64_t nanoseconds[3]) {
  return guarded([&] { std::ranges::copy(wait_for_times(*event), nanoseconds); });
}

tandem_status tandem_graph_begin(tandem_queue *queue) {
  return guarded([&] { queue->begin_recording(); });
}

int tandem_queue_is_recording(const tandem_queue *queue) {
  return queue->recording_number() != 0 ? 1 : 0;
}

tandem_status tandem_graph_end(tandem_queue *queue, tandem_graph **graph) {
  return guarded([&] { *graph = queue->end_recording().detach(); });
}

void tandem_graph_retain(tandem_graph *graph) { graph->retain(); }

void tandem_graph_release(tandem_graph *graph) { graph->release(); }
