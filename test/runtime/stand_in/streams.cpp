// The stand-in's streams, events and graphs.
#include "state.hpp"

#include <memory>
#include <optional>

namespace tandem::driver::cuda {

using step_list = std::vector<std::function<void()>>;

using stand_in::backlog; // which events keep alive

struct native_stream {
  context_handle context;
  std::shared_ptr<backlog> work = std::make_shared<backlog>();
  std::optional<step_list> capture = std::nullopt;
};

struct native_event {
  bool timed;
  std::shared_ptr<backlog> work = nullptr;
  uint64_t count = 0;
};

struct native_graph {
  step_list steps;
};

struct native_executable {
  step_list steps;
};

} // namespace tandem::driver::cuda

namespace tandem::stand_in {
namespace {

bool is_broken = false;

result run_until(backlog &work, uint64_t count) {
  if (is_broken)
    return illegal_address;
  work.run_until(count);
  return success;
}

} // namespace

void set_broken(bool broken) {
  const std::lock_guard lock(the_mutex);
  is_broken = broken;
}

bool is_capturing(stream_handle stream) { return stream->capture.has_value(); }

result enqueue(stream_handle stream, std::function<void()> step) {
  if (stream->context != current_context)
    return invalid_context;
  if (stream->capture)
    stream->capture->push_back(std::move(step));
  else
    stream->work->steps.push_back(std::move(step));
  return success;
}

result finish(stream_handle stream) {
  ++the_activity.synchronisations;
  return stream->capture ? capture_unsupported : run_until(*stream->work, stream->work->added());
}

result cuStreamCreate(stream_handle *stream, unsigned) {
  return in_context([&] { return *stream = new native_stream{current_context}, success; });
}

result cuStreamDestroy_v2(stream_handle stream) {
  return in_context([&] { return delete stream, success; });
}

result cuStreamGetCtx(stream_handle stream, context_handle *context) {
  return *context = stream->context, success;
}

result cuStreamSynchronize(stream_handle stream) {
  return in_context([&] { return finish(stream); });
}

result cuStreamWaitEvent(stream_handle stream, event_handle event, unsigned) {
  return in_context(
      [&] { return enqueue(stream, [point = *event] { point.work->run_until(point.count); }); });
}

result cuEventCreate(event_handle *event, unsigned flags) {
  const bool timed = (flags & event_without_timing) == 0;
  return in_context([&] { return *event = new native_event{timed}, success; });
}

result cuEventRecord(event_handle event, stream_handle stream) {
  return in_context([&] {
    ++the_activity.events_recorded;
    *event = {event->timed, stream->work, stream->work->added()};
    return stream->context == current_context ? success : invalid_context;
  });
}

// Each query gets one step further.
result cuEventQuery(event_handle event) {
  return in_context([&] {
    if (event->work->ended >= event->count)
      return success;
    return run_until(*event->work, event->work->ended + 1) == success ? not_ready : illegal_address;
  });
}

result cuEventSynchronize(event_handle event) {
  return in_context([&] {
    ++the_activity.synchronisations;
    return run_until(*event->work, event->count);
  });
}

// Each step takes a millisecond.
result cuEventElapsedTime(float *milliseconds, event_handle start, event_handle end) {
  return in_context([&] {
    if (!start->timed || !end->timed)
      return invalid_value;
    *milliseconds = static_cast<float>(end->count - start->count);
    return end->work->ended >= end->count ? success : not_ready;
  });
}

result cuStreamBeginCapture_v2(stream_handle stream, int) {
  return in_context([&] { return stream->capture.emplace(), success; });
}

result cuStreamEndCapture(stream_handle stream, graph_handle *graph) {
  return in_context([&] {
    *graph = new native_graph{std::move(stream->capture.value())};
    stream->capture.reset();
    return success;
  });
}

result cuGraphDestroy(graph_handle graph) { return delete graph, success; }

result cuGraphInstantiateWithFlags(executable_handle *made, graph_handle graph,
                                   unsigned long long) {
  return in_context([&] { return *made = new native_executable{graph->steps}, success; });
}

result cuGraphUpload(executable_handle, stream_handle stream) {
  return in_context([&] { return enqueue(stream, [] {}); });
}

result cuGraphLaunch(executable_handle graph, stream_handle stream) {
  return in_context([&] {
    ++the_activity.graphs_launched;
    return enqueue(stream, [steps = graph->steps] {
      for (const auto &step : steps)
        step();
    });
  });
}

result cuGraphExecDestroy(executable_handle graph) { return delete graph, success; }

} // namespace tandem::stand_in
