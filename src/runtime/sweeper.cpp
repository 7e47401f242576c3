#include "runtime/sweeper.hpp"

#include "base/system.hpp"
#include "runtime/timeline.hpp"

#include <condition_variable>
#include <thread>
#include <utility>

namespace tandem {
namespace {

class sweeper {
public:
  void add(std::shared_ptr<timeline> line) {
    const std::lock_guard lock(m_mutex);
    m_lines.push_back(std::move(line));
    if (!m_started)
      start_thread("tandem-sweeper", [this] { run(); });
    m_started = true;
    m_arrived.notify_one();
  }

  void stop() {
    // The thread never gets this lock again. A kernel object's destructor may keep it busy, or call
    // exit.
    if (m_sweeping.try_lock_for(std::chrono::seconds(3)))
      sweep();
  }

private:
  void run() {
    for (;;) {
      std::unique_lock lock(m_mutex);
      m_arrived.wait(lock, [&] { return !m_lines.empty(); });
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      sweep();
    }
  }

  void sweep() {
    const std::lock_guard sweeping(m_sweeping);
    std::unique_lock lock(m_mutex);
    std::vector<std::shared_ptr<timeline>> lines = std::exchange(m_lines, {});
    lock.unlock();
    std::erase_if(lines, [](const std::shared_ptr<timeline> &line) { return !line->sweep(); });
    lock.lock();
    m_lines.insert(m_lines.begin(), std::move_iterator(lines.begin()),
                   std::move_iterator(lines.end()));
  }

  std::recursive_timed_mutex m_sweeping;
  std::mutex m_mutex;
  std::condition_variable m_arrived;
  std::vector<std::shared_ptr<timeline>> m_lines;
  bool m_started = false;
};

sweeper &the_sweeper() {
  static auto *const instance = new sweeper;
  return *instance;
}

} // namespace

void sweep_until_done(std::shared_ptr<timeline> line) { the_sweeper().add(std::move(line)); }

void stop_sweeper() { the_sweeper().stop(); }

} // namespace tandem
