#include "runtime/sweeper.hpp"

#include "base/system.hpp"
#include "runtime/timeline.hpp"

#include <condition_variable>
#include <thread>

namespace tandem {
namespace {

class sweeper {
public:
  void add(std::shared_ptr<timeline> line) {
    const std::lock_guard lock(m_mutex);
    m_arrivals.push_back(std::move(line));
    if (!m_started)
      start_thread("tandem-sweeper", [this] { run(); });
    m_started = true;
    m_arrived.notify_one();
  }

private:
  void run() {
    for (std::vector<std::shared_ptr<timeline>> lines;;) {
      std::unique_lock lock(m_mutex);
      m_arrived.wait(lock, [&] { return !lines.empty() || !m_arrivals.empty(); });
      lines.insert(lines.end(), m_arrivals.begin(), m_arrivals.end());
      m_arrivals.clear();
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      std::erase_if(lines, [](const std::shared_ptr<timeline> &line) { return !line->sweep(); });
    }
  }

  std::mutex m_mutex;
  std::condition_variable m_arrived;
  std::vector<std::shared_ptr<timeline>> m_arrivals;
  bool m_started = false;
};

} // namespace

void sweep_until_done(std::shared_ptr<timeline> line) {
  static auto *const instance = new sweeper;
  instance->add(std::move(line));
}

} // namespace tandem
