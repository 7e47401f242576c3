// Puts a command into its queue's stream. It is inline, as every submit runs it.
#pragma once

#include "runtime/queue/event.hpp"

namespace tandem {

/// Whether the stream can be ordered after the command with no waiting on the host.
inline bool can_follow(const tandem_queue &queue, const tandem_event &earlier) {
  return earlier.resolved &&
         (earlier.known_ended() || earlier.queue->info.device == queue.info.device) &&
         !earlier.known_failed();
}

/// Chooses the stream. The predecessors are resolved, and `work` may be null.
template <class Events>
stream_set::place place_command(tandem_queue &queue, const driver::operation *work,
                                const Events &predecessors) {
  if (!work || !std::holds_alternative<driver::launch>(*work))
    return queue.streams.for_join();
  return queue.streams.for_launch([&](timeline &line) {
    return std::ranges::any_of(predecessors, [&](const auto &earlier) {
      return earlier->line == &line && earlier->is_in_stream() && earlier->sequence == line.last();
    });
  });
}

/// Adds what the stream has to wait for, if anything, to follow a command that it can follow.
inline void collect_markers(const timeline &line, const tandem_event &earlier,
                            std::vector<shared_marker> &markers) {
  markers.insert(markers.end(), earlier.adopted.begin(), earlier.adopted.end());
  if (earlier.line != &line && earlier.is_in_stream())
    if (shared_marker point = earlier.line->marker_for(earlier.sequence))
      markers.push_back(std::move(point));
}

/// The last three may be null.
inline void put_in_stream(tandem_queue &queue, timeline::turn &turn,
                          std::span<const shared_marker> markers, const driver::operation *work,
                          tandem_graph *graph, tandem_event *event) {
  command_times *times = event ? event->times.get() : nullptr;
  for (const shared_marker &point : markers)
    turn.follow(*point);
  if (times)
    times->start = turn.stamp();
  if (work)
    turn.run(*work);
  if (graph)
    graph->replay(queue.line, turn);
  if (times)
    times->end = turn.stamp();
  if (event) {
    event->line = &turn.line();
    event->sequence = turn.observe();
  }
}

} // namespace tandem
