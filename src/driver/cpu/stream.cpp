#include "driver/cpu/stream.hpp"

#include "driver/cpu/task.hpp"
#include "driver/host_transfer.hpp"

#include <algorithm>
#include <utility>

namespace tandem::driver::cpu {
namespace {

// A submitter that is this far ahead waits, so that the backlog's memory has a bound.
constexpr uint64_t longest_backlog = 1 << 16;
constexpr uint64_t longest_direct_copy = 256 << 10;

class backlog;

struct stream_point {
  std::shared_ptr<backlog> stream;
  uint64_t sequence;
};

using clock_reading = std::shared_ptr<uint64_t>;

struct step {
  std::variant<operation, stream_point, clock_reading> action;
  size_t first_byte;
  size_t byte_count;
};

struct batch {
  // How steps fall into batches depends on timing, so short runs get their room at once.
  batch() { steps.reserve(16), bytes.reserve(4096); }

  std::vector<step> steps;
  std::vector<std::byte> bytes;
};

// A stream's steps, numbered from one. The submitter fills one batch while the leader runs the
// other, and both keep their capacity.
class backlog final : public lane, public std::enable_shared_from_this<backlog> {
public:
  explicit backlog(pool &threads) : m_pool(threads) {}

  uint64_t added() const { return m_added; }
  bool is_idle() const { return m_completed == m_added; }

  void add(decltype(step::action) action, std::span<const std::byte> bytes = {}) {
    if (m_added % 1024 == 0 && m_added - m_completed > longest_backlog)
      wait(m_added - longest_backlog / 2);
    std::unique_lock lock(m_mutex);
    const size_t first_byte = m_filling.bytes.size();
    m_filling.bytes.insert(m_filling.bytes.end(), bytes.begin(), bytes.end());
    m_filling.steps.push_back({std::move(action), first_byte, bytes.size()});
    ++m_added;
    if (!std::exchange(m_busy, true)) {
      lock.unlock();
      start();
    }
  }

  bool reached(uint64_t sequence) {
    if (m_completed < sequence)
      return false;
    if (m_failed_at <= sequence)
      std::rethrow_exception(m_failure);
    return true;
  }

  void wait(uint64_t sequence) {
    if (reached(sequence))
      return;
    m_pool.help_until(this, m_completed, sequence);
    while (!reached(sequence)) {
      std::unique_lock lock(m_mutex);
      if (ask_for_notice(sequence))
        m_notice.wait(lock);
    }
  }

  void advance(thread_memory &memory) override {
    while (m_next < m_running.steps.size() || take_batch()) {
      const step &next = m_running.steps[m_next];
      if (const auto *point = std::get_if<stream_point>(&next.action)) {
        // Once parked, this stream may have another leader at any moment.
        if (const stream_point awaited = *point; awaited.stream->park(*this, awaited.sequence))
          return;
      } else if (const auto *reading = std::get_if<clock_reading>(&next.action)) {
        **reading = now();
      } else {
        run(next, memory);
      }
      ++m_next;
      if (++m_completed >= m_notice_at)
        give_notice();
    }
  }

private:
  // Without any thread, the steps that were added can only be given up.
  void start() {
    try {
      m_pool.schedule(shared_from_this());
    } catch (...) {
      const std::lock_guard lock(m_mutex);
      fail();
      m_filling.steps.clear();
      m_filling.bytes.clear();
      m_busy = false;
      m_completed = m_added.load();
      m_notice.notify_all();
      throw;
    }
  }

  void fail() {
    if (!m_failure) {
      m_failure = std::current_exception();
      m_failed_at = m_completed + 1;
    }
  }

  void run(const step &next, thread_memory &memory) {
    try {
      run_task(std::get<operation>(next.action),
               std::span(m_running.bytes).subspan(next.first_byte, next.byte_count),
               {m_pool, memory, this, m_completed + 1});
    } catch (...) {
      fail();
    }
  }

  bool take_batch() {
    m_running.steps.clear();
    m_running.bytes.clear();
    m_next = 0;
    const std::lock_guard lock(m_mutex);
    std::swap(m_running, m_filling);
    m_busy = !m_running.steps.empty();
    return m_busy;
  }

  // Under the lock. False if the step has already ended.
  bool ask_for_notice(uint64_t sequence) {
    m_notice_at = std::min(m_notice_at.load(), sequence);
    return m_completed < sequence;
  }

  bool park(backlog &follower, uint64_t sequence) {
    const std::lock_guard lock(m_mutex);
    if (!ask_for_notice(sequence))
      return false;
    m_parked.push_back(follower.shared_from_this());
    return true;
  }

  // Whoever is woken too early asks again.
  void give_notice() {
    std::unique_lock lock(m_mutex);
    m_notice_at = UINT64_MAX;
    std::vector<std::shared_ptr<backlog>> parked = std::exchange(m_parked, {});
    lock.unlock();
    m_notice.notify_all();
    for (std::shared_ptr<backlog> &follower : parked)
      m_pool.schedule(std::move(follower));
  }

  pool &m_pool;

  std::mutex m_mutex;
  std::condition_variable m_notice;
  batch m_filling;
  bool m_busy = false; // scheduled, led or parked
  std::vector<std::shared_ptr<backlog>> m_parked;
  std::atomic<uint64_t> m_added = 0;

  alignas(64) batch m_running;
  size_t m_next = 0;
  std::exception_ptr m_failure;

  alignas(64) visible_atomic<uint64_t> m_completed = 0;
  std::atomic<uint64_t> m_notice_at = UINT64_MAX;
  std::atomic<uint64_t> m_failed_at = UINT64_MAX;
};

class marker final : public driver::marker {
public:
  marker(stream_point point, clock_reading time)
      : m_point(std::move(point)), m_time(std::move(time)) {}

  bool poll() override { return m_point.stream->reached(m_point.sequence); }
  void wait() override { m_point.stream->wait(m_point.sequence); }
  uint64_t timestamp() override { return *m_time; }

  const stream_point &point() const { return m_point; }

private:
  stream_point m_point;
  clock_reading m_time;
};

class stream final : public driver::stream {
public:
  explicit stream(pool &threads) : m_backlog(std::make_shared<backlog>(threads)) {}

  // A short copy is done at once if it can be: code from GPUs may free its source straight away.
  void enqueue(const operation &work) override {
    const auto *copy = std::get_if<tandem_copy>(&work);
    const uint64_t bytes = copy ? copy->extent[0] * copy->extent[1] * copy->extent[2] : 0;
    if (copy && bytes <= longest_direct_copy && m_backlog->is_idle())
      copy_on_host(*copy, 0, bytes);
    else
      m_backlog->add(work, borrowed_bytes(work));
  }

  std::shared_ptr<driver::marker> record(bool timed) override {
    const clock_reading time = timed ? std::make_shared<uint64_t>() : nullptr;
    if (timed)
      m_backlog->add(time);
    return std::make_shared<marker>(stream_point{m_backlog, m_backlog->added()}, time);
  }

  void wait_for(const driver::marker &point) override {
    m_backlog->add(static_cast<const marker &>(point).point());
  }

  void drain() override { m_backlog->wait(m_backlog->added()); }

private:
  std::shared_ptr<backlog> m_backlog;
};

} // namespace

std::unique_ptr<driver::stream> make_stream(pool &threads) {
  return std::make_unique<stream>(threads);
}

} // namespace tandem::driver::cpu
