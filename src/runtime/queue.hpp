// A queue has one stream. A command that needs nothing from the host goes straight into it; the
// scheduler holds the others back. Out of order, commands enter the stream as they become ready.
#pragma once

#include "runtime/context.hpp"
#include "runtime/guard.hpp"
#include "runtime/scheduler.hpp"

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

  /// Takes the payload if it succeeds. The event is empty unless it is wanted.
  tandem::shared_event submit(const tandem_command &command, tandem::keepsake &payload,
                              bool wants_event);
  void wait();
  bool is_empty() { return order.unresolved_count == 0 && line->poll(line->last()); }

  void begin_recording();
  tandem::shared_reference<tandem_graph> end_recording();

  void report(tandem::failure_view failure, tandem_payload thrown = {});
  std::optional<async_error> take_error();
  bool has_errors() const { return m_has_errors; }

  /// Whether the stream can be ordered after the command with no waiting on the host.
  bool can_follow(const tandem_event &earlier) const;
  /// Adds what the stream has to wait for, if anything, to follow such a command.
  void collect_marker(const tandem_event &earlier,
                      std::vector<tandem::shared_marker> &markers) const;
  /// Puts a command into the stream. The last three may be null.
  void run(tandem::timeline::turn &turn, std::span<const tandem::shared_marker> markers,
           const tandem::driver::operation *work, tandem_graph *graph, tandem_event *event);

  const tandem_queue_info info;
  const std::shared_ptr<tandem::timeline> line;
  tandem::queue_order order;

private:
  struct submission;

  bool try_record(const submission &request);
  bool try_issue(const submission &request);
  void hold_back(const submission &request);

  tandem::shared_reference<tandem_context> m_context;
  tandem::keepsake m_handler_owner;

  std::mutex m_mutex;
  std::deque<async_error> m_errors;
  std::atomic<bool> m_has_errors = false;
  std::atomic<uint64_t> m_recording_number = 0; // zero unless it records
  tandem::recording m_recording;
};
