// A driver's stream, with its commands numbered from one.
//
// A number costs nothing. A native marker is recorded only when somebody asks about a number, or
// when an event still refers to the last one as another command arrives.
#pragma once

#include "base/visible_atomic.hpp"
#include "runtime/device/device.hpp"
#include "runtime/process/keepsake.hpp"

#include <atomic>
#include <deque>

namespace tandem {

/// The bytes at the start of scratch memory that are zero between launches.
inline constexpr uint64_t scratch_header_bytes = 256;

tandem_fill clear_scratch_header(void *scratch);

class stream_profile;

class timeline : public std::enable_shared_from_this<timeline> {
public:
  /// On a stream of the program's, unless that is null.
  static std::shared_ptr<timeline> make(tandem_device &device,
                                        std::unique_ptr<driver::stream> adopted = nullptr);

  /// Waits for what every timeline holds. Failures are left for their queues to report.
  static void drain_all();

  /// The sole right to add one command, which gets the next number.
  class turn {
  public:
    explicit turn(timeline &line);
    turn(const turn &) = delete;
    turn &operator=(const turn &) = delete;
    ~turn() { m_line.m_issued.store(m_sequence, std::memory_order_release); }

    timeline &line() const { return m_line; }
    void follow(const driver::marker &point) { m_line.m_stream->wait_for(point); }
    /// Gives a launch its scratch memory.
    void run(const driver::operation &work);
    void replay(const driver::graph &native) { m_line.m_stream->replay(native); }
    shared_marker stamp() { return m_line.m_stream->record(true); }
    /// Until this command has ended.
    void keep(keepsake kept);
    /// Says that an event refers to this command, until `forget`.
    uint64_t observe();

  private:
    void run_timed(const driver::operation &work);
    void reserve_scratch(uint64_t bytes);

    timeline &m_line;
    std::lock_guard<std::mutex> m_lock;
    uint64_t m_sequence;
  };

  /// Covers the time from a command's end to the release of what it kept, which `settle` awaits.
  class release_scope {
  public:
    explicit release_scope(timeline &line);
    release_scope(const release_scope &) = delete;
    release_scope &operator=(const release_scope &) = delete;
    ~release_scope();

  private:
    timeline &m_line;
  };

  tandem_device &device() const { return m_device; }

  void forget(uint64_t sequence) { m_observed.compare_exchange_strong(sequence, 0); }

  /// The last command's number, once a turn in progress has ended.
  uint64_t last();

  /// The driver's handle, through which the program may then add work of its own.
  uintptr_t share_stream();
  /// Gives that work a number, if the stream is shared.
  bool number_foreign_work();

  /// Null if the command is known to have ended.
  shared_marker marker_for(uint64_t sequence);

  bool known_ended(uint64_t sequence) const { return m_ended >= sequence; }
  bool known_failed(uint64_t sequence) const { return sequence >= m_first_failed; }
  /// True also if the device has failed.
  bool poll(uint64_t sequence);
  /// This and `drain` throw if the device failed at or before the command.
  void wait(uint64_t sequence);
  void drain();
  /// Releases what ended commands kept.
  void settle();

  /// For the sweeper: settles without waiting for the device. False if it need not call again.
  bool sweep();
  /// Its queue is gone: has the sweeper hold it until it is idle.
  void abandon();

  timeline(tandem_device &device, std::unique_ptr<driver::stream> adopted);

private:
  template <class Item> struct numbered {
    uint64_t sequence;
    Item item;
  };

  // These need the lock.
  void mark();
  void note_ended(uint64_t sequence);
  void call_sweeper();

  template <class Call> void ask_driver(uint64_t sequence, const Call &has_ended);
  void report_failure(uint64_t sequence) const;
  void release_ended();

  tandem_device &m_device;
  std::atomic<bool> m_is_shared;
  const std::unique_ptr<driver::stream> m_stream;

  std::mutex m_mutex;
  std::atomic<uint64_t> m_issued = 0;
  visible_atomic<uint64_t> m_ended = 0;
  std::atomic<uint64_t> m_observed = 0;
  std::deque<numbered<shared_marker>> m_markers;
  std::deque<numbered<keepsake>> m_kept;
  visible_atomic<size_t> m_kept_count = 0;
  visible_atomic<uint32_t> m_releasing = 0;
  bool m_swept = false;
  bool m_abandoned = false;
  std::shared_ptr<void> m_scratch;
  uint64_t m_scratch_bytes = 0;
  std::shared_ptr<stream_profile> m_profile; // made at its first use
  std::exception_ptr m_failure;
  std::atomic<uint64_t> m_first_failed = UINT64_MAX;
};

} // namespace tandem
