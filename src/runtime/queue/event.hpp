#pragma once

#include "runtime/queue/queue.hpp"

namespace tandem {

using shared_event = shared_reference<tandem_event>;
struct held_command;

/// For a queue with profiling.
struct command_times {
  uint64_t submitted = 0;
  shared_marker start, end;              // of a device command
  uint64_t host_start = 0, host_end = 0; // of a host task
};

} // namespace tandem

/// A command, a host accessor's hold on a buffer, or native events of the program's.
///
/// It is *resolved* once it needs nothing more from the host: a device command when it is in its
/// stream, anything else when it has ended. The fields do not change after that.
struct tandem_event : tandem::counted<tandem_event> {
  /// A hold has no queue.
  explicit tandem_event(tandem_queue *owner);
  ~tandem_event();

  // The memory of the last event that was dropped is reused, so a stream of submits allocates none.
  static void *operator new(size_t bytes);
  static void operator delete(void *memory);

  /// Whether it is resolved and in a stream that is not known to have got past it.
  bool is_in_stream() const;
  bool known_ended() const { return resolved && !is_in_stream() && adopted.empty(); }
  /// For one that is resolved.
  bool known_failed() const;
  tandem_event_state poll();
  /// For one that is resolved. Throws if its device has failed, or if it is a buffer's transfer
  /// that has.
  void wait_until_ended();
  /// Before it is resolved, for each resolved event that it follows.
  void inherit_trouble(const tandem_event &earlier);

  tandem::shared_reference<tandem_queue> queue;
  tandem::visible_atomic<bool> resolved = false;
  std::atomic<bool> running = false; // a host task
  tandem::timeline *line;            // one of its queue's
  uint64_t sequence = 0;             // in that timeline; zero if it has no place there
  uint64_t recording = 0;            // the graph recording that took it, if any
  std::unique_ptr<tandem::held_command> held;
  std::unique_ptr<tandem::command_times> times;
  std::exception_ptr transfer_failure;
  std::vector<tandem::shared_reference<tandem_queue>> troubled; // see tandem_event_troubled_queue
  std::vector<tandem::shared_marker> adopted;
  tandem::shared_marker lent; // its handle has gone to the program; see interop.cpp
};

namespace tandem {

enum class role {
  device,   // of the program, perhaps with nothing to do
  barrier,  // the same, for an out-of-order queue
  upload,   // a buffer's transfer to a device
  download, // and back; it may block, as the host's memory is pageable
  host_task,
  hold, // carried out by the thread that opens the buffer
};

/// What an event holds until it is resolved.
struct held_command {
  role kind = role::device;
  std::optional<stored_operation> work;
  shared_reference<tandem_graph> graph;
  tandem_payload (*task)(void *) = nullptr;
  void *task_data = nullptr;
  keepsake payload; // with the buffers that it uses
  std::vector<shared_event> predecessors;

  // The scheduler's.
  std::vector<shared_event> successors;
  size_t unresolved = 0;
  uint64_t ticket = 0; // zero outside a program's queue
};

} // namespace tandem
