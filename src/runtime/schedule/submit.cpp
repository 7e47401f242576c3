#include "runtime/schedule/submit.hpp"

#include "base/system.hpp"
#include "runtime/process/fork_guard.hpp"
#include "runtime/schedule/dispatch.hpp"
#include "runtime/schedule/issue.hpp"

namespace tandem {
namespace {

struct submission {
  std::span<tandem_event *const> dependencies() const {
    return {command.dependencies, command.dependency_count};
  }

  const tandem_command &command;
  const driver::operation *work;
  tandem_graph *graph;
  keepsake &payload;
  shared_event &event;
};

bool try_record(tandem_queue &queue, const submission &request) {
  const uint64_t recording = queue.recording_number();
  if (recording == 0)
    return false;
  const uint32_t kind = request.command.kind;
  if (kind == TANDEM_COMMAND_HOST_TASK || kind == TANDEM_COMMAND_PREFETCH ||
      kind == TANDEM_COMMAND_GRAPH)
    throw error(TANDEM_ERROR_INVALID, "a graph holds only kernels, copies and fills; submit host "
                                      "tasks, prefetches and graphs after the recording has ended");
  if (request.command.access_count != 0)
    throw error(TANDEM_ERROR_INVALID, "a graph cannot use buffers; use USM");
  for (const tandem_event *earlier : request.dependencies())
    if (earlier->recording != recording)
      throw error(TANDEM_ERROR_INVALID, "a recorded command cannot depend on an event from outside "
                                        "its graph; make the replay depend on it");
  if (!queue.record(recording, request.work, request.payload))
    return false;
  if (request.event) {
    request.event->recording = recording;
    request.event->resolved = true;
  }
  return true;
}

bool try_issue(tandem_queue &queue, const submission &request) {
  const uint32_t kind = request.command.kind;
  if (kind == TANDEM_COMMAND_HOST_TASK ||
      (kind == TANDEM_COMMAND_BARRIER && !queue.is_in_order()) ||
      request.command.access_count != 0 || queue.order.gated)
    return false;
  for (const tandem_event *earlier : request.dependencies())
    if (!can_follow(queue, *earlier))
      return false;
  const stream_set::place place = place_command(queue, request.work, request.dependencies());
  std::vector<shared_marker> markers;
  for (const tandem_event *earlier : request.dependencies())
    collect_markers(place.line, *earlier, markers);
  if (request.event)
    for (const tandem_event *earlier : request.dependencies())
      request.event->inherit_trouble(*earlier);
  timeline::turn turn(place.line);
  if (queue.order.gated) // another thread's host task may already have looked at the stream
    return false;
  put_in_stream(queue, turn, markers, request.work, request.graph, request.event.get());
  turn.keep(std::move(request.payload));
  if (request.event)
    request.event->resolved.store(true, std::memory_order_release);
  return true;
}

void hold_back(tandem_queue &queue, const submission &request) {
  const tandem_command &command = request.command;
  auto held = std::make_unique<held_command>();
  tandem_device *place = queue.info.device;
  if (command.kind == TANDEM_COMMAND_HOST_TASK) {
    held->kind = role::host_task;
    const auto &task = *static_cast<const tandem_host_task *>(command.operation);
    held->task = task.run;
    if (task.uses_device_copies == 0)
      place = nullptr;
    held->task_data = command.payload.data;
  } else if (command.kind == TANDEM_COMMAND_BARRIER) {
    held->kind = role::barrier;
  }
  if (request.work)
    held->work.emplace(*request.work);
  held->graph = shared_reference(request.graph);
  held->payload = std::move(request.payload);
  for (tandem_event *earlier : request.dependencies())
    held->predecessors.emplace_back(earlier);

  const shared_event event = request.event ? request.event : shared_event::make(&queue);
  event->held = std::move(held);
  schedule(event, {command.accesses, command.access_count}, place);
}

} // namespace

shared_event submit(tandem_queue &queue, const tandem_command &command, keepsake &payload,
                    bool wants_event) {
  refuse_forked_child();
  if (is_process_ending()) [[unlikely]]
    throw error(TANDEM_ERROR_RUNTIME,
                "the process has lost its threads, as it is ending; on Windows, "
                "submit no work from the destructors of a DLL's statics");
  std::optional<driver::operation> work = prepare_operation(*queue.info.device, command);
  if (const uint32_t parts = queue.launch_parts.load(std::memory_order_relaxed); parts > 1 && work)
    if (auto *kernel = std::get_if<driver::launch>(&*work))
      kernel->cut(parts, queue.info.device->info.compute_units);
  tandem_graph *graph = nullptr;
  if (command.kind == TANDEM_COMMAND_GRAPH) {
    graph = static_cast<tandem_graph *>(const_cast<void *>(command.operation));
    if (!graph)
      throw error(TANDEM_ERROR_INVALID, "there is no graph to replay");
    graph->check(*queue.info.device);
  }
  shared_event event = wants_event ? shared_event::make(&queue) : shared_event();
  const submission request{command, work ? &*work : nullptr, graph, payload, event};
  if (!try_record(queue, request) && !try_issue(queue, request))
    hold_back(queue, request);
  return event;
}

} // namespace tandem
