#include "runtime/process/sweeper.hpp"

#include "base/once.hpp"
#include "base/threads.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace tandem {
namespace {

class sweeper {
public:
  void add(std::function<bool()> job) {
    const std::lock_guard lock(m_mutex);
    m_jobs.push_back(std::move(job));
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
      m_arrived.wait(lock, [&] { return !m_jobs.empty(); });
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      sweep();
    }
  }

  void sweep() {
    const std::lock_guard sweeping(m_sweeping);
    std::unique_lock lock(m_mutex);
    std::vector<std::function<bool()>> jobs = std::exchange(m_jobs, {});
    lock.unlock();
    std::erase_if(jobs, [](const std::function<bool()> &job) { return !job(); });
    lock.lock();
    m_jobs.insert(m_jobs.begin(), std::move_iterator(jobs.begin()), std::move_iterator(jobs.end()));
  }

  std::recursive_timed_mutex m_sweeping;
  std::mutex m_mutex;
  std::condition_variable m_arrived;
  std::vector<std::function<bool()>> m_jobs;
  bool m_started = false;
};

sweeper &the_sweeper() {
  return made_once([] { return new sweeper; });
}

} // namespace

void sweep_until_done(std::function<bool()> sweep) { the_sweeper().add(std::move(sweep)); }

void stop_sweeper() { the_sweeper().stop(); }

} // namespace tandem
