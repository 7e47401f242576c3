#include "runtime/queue.hpp"

#include "runtime/dispatch.hpp"
#include "runtime/fork_guard.hpp"
#include "runtime/guard.hpp"

#include <algorithm>

using namespace tandem;

struct tandem_queue::submission {
  std::span<tandem_event *const> dependencies() const {
    return {command.dependencies, command.dependency_count};
  }

  const tandem_command &command;
  const driver::operation *work;
  tandem_graph *graph;
  keepsake &payload;
  shared_event &event;
};

tandem_queue::tandem_queue(tandem_context *context, std::shared_ptr<timeline> commands,
                           uint32_t flags, void *handler, keepsake handler_owner)
    : info{sizeof(tandem_queue_info), flags, context, &commands->device(), handler},
      line(std::move(commands)), m_context(context), m_handler_owner(std::move(handler_owner)) {}

tandem_queue::~tandem_queue() {
  guarded([this] { line->abandon(); });
  for (const async_error &problem : m_errors)
    if (problem.thrown.release)
      problem.thrown.release(problem.thrown.data);
}

shared_event tandem_queue::submit(const tandem_command &command, keepsake &payload,
                                  bool wants_event) {
  refuse_forked_child();
  const std::optional<driver::operation> work = prepare_operation(*info.device, command);
  tandem_graph *graph = nullptr;
  if (command.kind == TANDEM_COMMAND_GRAPH) {
    graph = static_cast<tandem_graph *>(const_cast<void *>(command.operation));
    if (!graph)
      throw error(TANDEM_ERROR_INVALID, "there is no graph to replay");
    graph->check(*info.device);
  }
  shared_event event = wants_event ? shared_event::make(this) : shared_event();
  const submission request{command, work ? &*work : nullptr, graph, payload, event};
  if (!try_record(request) && !try_issue(request))
    hold_back(request);
  return event;
}

bool tandem_queue::try_record(const submission &request) {
  if (m_recording_number.load(std::memory_order_relaxed) == 0)
    return false;
  const std::lock_guard lock(m_mutex);
  if (m_recording_number == 0)
    return false;
  const uint32_t kind = request.command.kind;
  if (kind == TANDEM_COMMAND_HOST_TASK || kind == TANDEM_COMMAND_PREFETCH ||
      kind == TANDEM_COMMAND_GRAPH)
    throw error(TANDEM_ERROR_INVALID, "a graph holds only kernels, copies and fills; submit host "
                                      "tasks, prefetches and graphs after the recording has ended");
  if (request.command.access_count != 0)
    throw error(TANDEM_ERROR_INVALID, "a graph cannot use buffers; use USM");
  for (const tandem_event *earlier : request.dependencies())
    if (earlier->recording != m_recording_number)
      throw error(TANDEM_ERROR_INVALID, "a recorded command cannot depend on an event from outside "
                                        "its graph; make the replay depend on it");
  if (request.work)
    m_recording.add(*request.work);
  if (request.payload.use_count() != 0)
    m_recording.payloads.push_back(std::move(request.payload));
  if (request.event) {
    request.event->recording = m_recording_number;
    request.event->resolved = true;
  }
  return true;
}

bool tandem_queue::try_issue(const submission &request) {
  const uint32_t kind = request.command.kind;
  if (kind == TANDEM_COMMAND_HOST_TASK || (kind == TANDEM_COMMAND_BARRIER && !is_in_order()) ||
      request.command.access_count != 0 || order.gated)
    return false;
  std::vector<shared_marker> markers;
  for (const tandem_event *earlier : request.dependencies()) {
    if (!can_follow(*earlier))
      return false;
    collect_marker(*earlier, markers);
  }
  if (request.event)
    for (const tandem_event *earlier : request.dependencies())
      request.event->inherit_trouble(*earlier);
  timeline::turn turn(*line);
  if (order.gated) // another thread's host task may already have looked at the stream
    return false;
  run(turn, markers, request.work, request.graph, request.event.get());
  turn.keep(std::move(request.payload));
  if (request.event)
    request.event->resolved.store(true, std::memory_order_release);
  return true;
}

void tandem_queue::hold_back(const submission &request) {
  const tandem_command &command = request.command;
  auto held = std::make_unique<held_command>();
  tandem_device *place = info.device;
  if (command.kind == TANDEM_COMMAND_HOST_TASK) {
    held->kind = role::host_task;
    const auto &task = *static_cast<const tandem_host_task *>(command.operation);
    held->task = task.run;
    if (task.size <= offsetof(tandem_host_task, uses_device_copies) || task.uses_device_copies == 0)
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

  const shared_event event = request.event ? request.event : shared_event::make(this);
  event->held = std::move(held);
  schedule(event, {command.accesses, command.access_count}, place);
}

bool tandem_queue::can_follow(const tandem_event &earlier) const {
  return earlier.resolved && (earlier.known_ended() || earlier.queue->info.device == info.device) &&
         !earlier.known_failed();
}

void tandem_queue::collect_marker(const tandem_event &earlier,
                                  std::vector<shared_marker> &markers) const {
  markers.insert(markers.end(), earlier.adopted.begin(), earlier.adopted.end());
  if (earlier.queue.get() != this && earlier.is_in_stream())
    if (shared_marker point = earlier.queue->line->marker_for(earlier.sequence))
      markers.push_back(std::move(point));
}

void tandem_queue::run(timeline::turn &turn, std::span<const shared_marker> markers,
                       const driver::operation *work, tandem_graph *graph, tandem_event *event) {
  command_times *times = event ? event->times.get() : nullptr;
  for (const shared_marker &point : markers)
    turn.follow(*point);
  if (times)
    times->start = turn.stamp();
  if (work)
    turn.run(*work);
  if (graph)
    graph->replay(line, turn);
  if (times)
    times->end = turn.stamp();
  if (event)
    event->sequence = turn.observe();
}

void tandem_queue::wait() {
  if (order.unresolved_count != 0)
    the_scheduler().wait_until_resolved(order);
  line->drain();
}

void tandem_queue::begin_recording() {
  static std::atomic<uint64_t> recordings = 0;
  if (!is_in_order())
    throw error(TANDEM_ERROR_INVALID, "only a queue with the property in_order can record a graph");
  const std::lock_guard lock(m_mutex);
  if (m_recording_number != 0)
    throw error(TANDEM_ERROR_INVALID, "the queue is already recording a graph");
  m_recording_number = ++recordings;
}

shared_reference<tandem_graph> tandem_queue::end_recording() {
  std::unique_lock lock(m_mutex);
  if (m_recording_number.exchange(0) == 0)
    throw error(TANDEM_ERROR_INVALID, "the queue is not recording a graph");
  recording recorded = std::exchange(m_recording, {});
  lock.unlock();
  return shared_reference<tandem_graph>::make(*info.device, std::move(recorded));
}

void tandem_queue::report(failure_view failure, tandem_payload thrown) {
  const std::lock_guard lock(m_mutex);
  m_errors.push_back({failure.status, failure.message, thrown});
  m_has_errors = true;
}

std::optional<tandem_queue::async_error> tandem_queue::take_error() {
  const std::lock_guard lock(m_mutex);
  if (m_errors.empty())
    return std::nullopt;
  async_error oldest = std::move(m_errors.front());
  m_errors.pop_front();
  m_has_errors = !m_errors.empty();
  return oldest;
}
