#include "runtime/process/workers.hpp"

#include "base/once.hpp"
#include "base/threads.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

namespace tandem {
namespace {

using namespace std::chrono_literals;

// So many start on demand, and stay. Others start only while these are stuck, and leave when idle.
constexpr size_t usual_workers = 64;

thread_local bool is_worker = false;

class worker_pool {
public:
  void add(std::function<void()> job) {
    std::unique_lock lock(m_mutex);
    if (m_unfinished >= m_started && m_started < usual_workers)
      start_worker();
    if (m_unfinished >= m_started && !m_is_watched)
      m_is_watched = try_to_start([this] { watch(); });
    m_jobs.push_back(std::move(job));
    ++m_unfinished;
    lock.unlock();
    m_arrived.notify_one();
  }

  void wait(std::chrono::seconds patience) {
    std::unique_lock lock(m_mutex);
    while (m_unfinished > (is_worker ? 1 : 0))
      if (m_ended.wait_for(lock, patience) == std::cv_status::timeout)
        return;
  }

private:
  bool try_to_start(std::function<void()> body) const {
    try {
      start_thread("tandem-host", std::move(body));
      return true;
    } catch (const std::system_error &) {
      if (m_started == 0) // otherwise the workers there are will have to do
        throw;
      return false;
    }
  }

  void start_worker() {
    m_started += try_to_start([this] { work(); }) ? 1 : 0;
  }

  // The running jobs may all be waiting for one that is queued.
  void watch() {
    std::unique_lock lock(m_mutex);
    while (!m_jobs.empty()) {
      const uint64_t taken = m_taken;
      lock.unlock();
      std::this_thread::sleep_for(10ms);
      lock.lock();
      if (m_taken == taken)
        for (size_t more = m_started; more > 0 && m_started < m_unfinished; --more)
          start_worker();
    }
    m_is_watched = false;
  }

  bool await_job(std::unique_lock<std::mutex> &lock) {
    while (m_jobs.empty()) {
      if (m_started <= usual_workers)
        m_arrived.wait(lock);
      else if (m_arrived.wait_for(lock, 1s) == std::cv_status::timeout && m_jobs.empty() &&
               m_started > usual_workers)
        return false;
    }
    return true;
  }

  void work() {
    is_worker = true;
    std::unique_lock lock(m_mutex);
    while (await_job(lock)) {
      std::function<void()> job = std::move(m_jobs.front());
      m_jobs.pop_front();
      ++m_taken;
      lock.unlock();
      job();
      job = nullptr;
      lock.lock();
      --m_unfinished;
      m_ended.notify_all();
    }
    --m_started;
  }

  std::mutex m_mutex;
  std::condition_variable m_arrived;
  std::condition_variable m_ended;
  std::deque<std::function<void()>> m_jobs;
  size_t m_started = 0;
  size_t m_unfinished = 0;
  uint64_t m_taken = 0;
  bool m_is_watched = false;
};

worker_pool &the_pool() {
  return made_once([] { return new worker_pool; });
}

} // namespace

void run_on_worker(std::function<void()> job) { the_pool().add(std::move(job)); }

void wait_for_workers(std::chrono::seconds patience) { the_pool().wait(patience); }

} // namespace tandem
