#include "driver/vulkan/flusher.hpp"

#include "base/once.hpp"
#include "base/system.hpp"
#include "base/threads.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>

namespace tandem::driver::vulkan {
namespace {

constexpr std::chrono::microseconds patience(100);

struct flusher {
  std::mutex mutex;
  std::condition_variable called;
  std::vector<flushable *> waiting;
  bool has_thread = false;

  [[noreturn]] void run() {
    std::unique_lock lock(mutex);
    while (true) {
      called.wait(lock, [this] { return !waiting.empty(); });
      lock.unlock();
      pause_for(patience);
      lock.lock();
      std::erase_if(waiting, [](flushable *holder) { return holder->try_to_flush(); });
    }
  }
};

flusher &the_flusher() {
  return made_once([] { return new flusher; });
}

} // namespace

void flush_soon(flushable &holder) {
  flusher &shared = the_flusher();
  const std::lock_guard lock(shared.mutex);
  if (!shared.has_thread)
    start_thread("tandem vulkan", [&shared] { shared.run(); });
  shared.has_thread = true;
  shared.waiting.push_back(&holder);
  shared.called.notify_one();
}

void cancel_flush(flushable &holder) {
  flusher &shared = the_flusher();
  const std::lock_guard lock(shared.mutex);
  std::erase(shared.waiting, &holder);
}

} // namespace tandem::driver::vulkan
