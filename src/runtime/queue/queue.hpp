// A command that needs nothing from the host goes straight into one of its queue's streams; the
// scheduler holds the others back. Out of order, commands enter the streams as they become ready.
#pragma once

#include "runtime/device/context.hpp"
#include "runtime/process/guard.hpp"
#include "runtime/stream/graph.hpp"
#include "runtime/stream/stream_set.hpp"

#include <map>

namespace tandem {

/// A queue's part of the scheduler's state.
struct queue_order {
  std::map<uint64_t, tandem_event *> unresolved; // by ticket
  tandem_event *barrier = nullptr;               // the latest, until it is resolved
  std::atomic<uint64_t> barrier_sequence = 0;    // of the latest that is
  visible_atomic<size_t> unresolved_count = 0;
  visible_atomic<bool> gated = false; // a new command has to follow an unresolved one
};

} // namespace tandem

struct tandem_queue : tandem::counted<tandem_queue> {
public:
  /// A copy, as ThreadSanitizer cannot see libstdc++ count the references to a shared exception.
  struct async_error {
    tandem_status status;
    std::string message;
    tandem_payload thrown;
  };

  tandem_queue(tandem_context *context, std::shared_ptr<tandem::timeline> commands, uint32_t flags,
               void *handler, tandem::keepsake handler_owner);
  ~tandem_queue();

  bool is_in_order() const { return (info.flags & TANDEM_QUEUE_IN_ORDER) != 0; }

  bool is_empty() { return order.unresolved_count == 0 && streams.has_ended(); }

  void begin_recording();
  /// Zero unless it records.
  uint64_t recording_number() const { return m_recording_number.load(std::memory_order_relaxed); }
  /// Adds to that recording, and takes the payload. False if the recording has ended since.
  bool record(uint64_t number, const tandem::driver::operation *work, tandem::keepsake &payload);
  tandem::shared_reference<tandem_graph> end_recording();

  void report(tandem::failure_view failure, tandem_payload thrown = {});
  std::optional<async_error> take_error();
  bool has_errors() const { return m_has_errors; }

  const tandem_queue_info info;
  const std::shared_ptr<tandem::timeline> line; // the first of its streams
  tandem::stream_set streams;
  tandem::queue_order order;
  std::atomic<uint32_t> launch_parts = 1;

private:
  tandem::shared_reference<tandem_context> m_context;
  tandem::keepsake m_handler_owner;

  std::mutex m_mutex;
  std::deque<async_error> m_errors;
  std::atomic<bool> m_has_errors = false;
  std::atomic<uint64_t> m_recording_number = 0;
  tandem::recording m_recording;
};
