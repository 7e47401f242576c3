#include "base/system.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>

namespace tandem {
namespace {

constexpr uint64_t huge_page_bytes = 2 << 20;

// A new thread inherits its creator's signal mask.
class blocked_signals {
public:
  blocked_signals() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int kept : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF})
      sigdelset(&blocked, kept);
    pthread_sigmask(SIG_BLOCK, &blocked, &m_before);
  }
  blocked_signals(const blocked_signals &) = delete;
  blocked_signals &operator=(const blocked_signals &) = delete;
  ~blocked_signals() { pthread_sigmask(SIG_SETMASK, &m_before, nullptr); }

private:
  sigset_t m_before{};
};

} // namespace

std::optional<std::string> environment_variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? std::optional<std::string>(value) : std::nullopt;
}

void set_environment_variable(const char *name, const std::string &value) {
  if (setenv(name, value.c_str(), 1) != 0)
    throw std::system_error(errno, std::generic_category(), name);
}

uint64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void start_thread(const char *name, std::function<void()> body) {
  const blocked_signals blocked;
  std::thread([name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    body();
  }).detach();
}

void call_in_forked_children(void (*handler)()) {
  if (const int problem = pthread_atfork(nullptr, nullptr, handler))
    throw std::system_error(problem, std::generic_category(), "cannot watch for forks");
}

void *allocate_host_memory(uint64_t bytes, uint64_t alignment) {
  const bool large = bytes >= 2 * huge_page_bytes;
  alignment = std::max<uint64_t>(alignment, large ? huge_page_bytes : sizeof(void *));
  void *address = nullptr;
  if (bytes > PTRDIFF_MAX || posix_memalign(&address, alignment, std::max<uint64_t>(bytes, 1)) != 0)
    return nullptr;
  if (large)
    madvise(address, bytes, MADV_HUGEPAGE);
  return address;
}

std::filesystem::path executable_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

} // namespace tandem
