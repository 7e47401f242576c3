#include "base/programs.hpp"

#include "base/system.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace tandem {
namespace {

// Ends with a null pointer.
std::vector<char *> arguments_of(std::vector<std::string> &words) {
  std::vector<char *> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string &word) { return word.data(); });
  return arguments;
}

// What the terminal sends has reached the program already, but only a leader hears a hang-up.
bool is_for_program(const siginfo_t &received) {
  const bool is_from_kernel = received.si_code > 0;
  switch (received.si_signo) {
  case SIGCHLD:
  case SIGINT:
  case SIGQUIT:
  case SIGWINCH:
    return !is_from_kernel;
  case SIGHUP:
    return !is_from_kernel || getsid(0) == getpid();
  case SIGPIPE:
    return received.si_pid != getpid();
  default:
    return true;
  }
}

// Takes in every signal but those that stop and continue a job, which reach all of its processes.
class signal_inbox {
public:
  signal_inbox() {
    sigfillset(&m_awaited);
    for (const int number : {SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU})
      sigdelset(&m_awaited, number);
    std::signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_BLOCK, &m_awaited, &m_before);
  }
  signal_inbox(const signal_inbox &) = delete;
  signal_inbox &operator=(const signal_inbox &) = delete;
  ~signal_inbox() {
    for (const timespec no_time{}; sigtimedwait(&m_awaited, nullptr, &no_time) > 0;) {
    }
    restore();
  }

  void restore() const { pthread_sigmask(SIG_SETMASK, &m_before, nullptr); }

  /// Waits for one signal, without a limit if there is none.
  void forward_to(pid_t child, const timespec *limit) const {
    siginfo_t received{};
    if (sigtimedwait(&m_awaited, &received, limit) > 0 && is_for_program(received))
      kill(child, received.si_signo);
  }

private:
  sigset_t m_awaited;
  sigset_t m_before;
};

[[noreturn]] void fail_to_run(int code, const std::string &name) {
  throw std::system_error(code, std::generic_category(), "cannot run " + name);
}

pid_t start(std::vector<std::string> &words, standard_output output, const signal_inbox &signals) {
  const std::vector<char *> arguments = arguments_of(words);
  const std::string &name = words.at(0);
  std::array<int, 2> failure{}; // a pipe that a successful exec closes
  if (pipe2(failure.data(), O_CLOEXEC) != 0)
    fail_to_run(errno, name);
  const pid_t child = fork();
  int code = child < 0 ? errno : 0;
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (output == standard_output::to_standard_error)
      dup2(STDERR_FILENO, STDOUT_FILENO);
    signals.restore();
    execvp(name.c_str(), arguments.data());
    code = errno;
    _exit(write(failure[1], &code, sizeof code) > 0 ? EXIT_FAILURE : 127);
  }
  close(failure[1]);
  if (read(failure[0], &code, sizeof code) > 0)
    waitpid(child, nullptr, 0);
  close(failure[0]);
  if (code != 0)
    fail_to_run(code, name);
  return child;
}

std::filesystem::path prefix() { return executable_path().parent_path().parent_path(); }

} // namespace

std::vector<std::string> take_arguments(int count, char **values) {
  return {values + 1, values + count};
}

std::filesystem::path installed_library(const std::string &name) {
  return prefix() / "lib" / ("lib" + name + ".so");
}

std::optional<std::filesystem::path> installed_preload_library() {
  return prefix() / "libexec/tandem/libtandem-preload.so";
}

std::string library_name_for_programs(const std::filesystem::path &library) { return library; }

void tune_heaps_of_programs() {
  constexpr const char *variable = "GLIBC_TUNABLES";
  // Setting top_pad stops glibc from raising mmap_threshold by itself.
  const std::string ours = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x1000000:"
                           "glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.tcache_count=8192";
  const std::string users = environment_variable(variable).value_or("");
  // Of two values for one name, the later counts.
  set_environment_variable(variable, users.empty() ? ours : ours + ":" + users);
}

program_end watch_program(std::vector<std::string> words, standard_output output,
                          const std::function<bool()> &look) {
  constexpr timespec between_looks{0, 250'000'000};
  const signal_inbox signals;
  const pid_t child = start(words, output, signals);
  int status = 0;
  for (bool looks = true; waitpid(child, &status, WNOHANG) == 0;) {
    looks = looks && look();
    signals.forward_to(child, looks ? &between_looks : nullptr);
  }
  return WIFEXITED(status) ? program_end{WEXITSTATUS(status), 0}
                           : program_end{128 + WTERMSIG(status), WTERMSIG(status)};
}

void end_like(program_end end) {
  if (end.signal != 0) {
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(end.signal, SIG_DFL);
    std::raise(end.signal);
  }
  _exit(end.status);
}

void replace_process(std::vector<std::string> words) {
  const std::vector<char *> arguments = arguments_of(words);
  execvp(words.at(0).c_str(), arguments.data());
  fail_to_run(errno, words.front());
}

void preload_into_programs(const std::filesystem::path &library) {
  const auto add_last = [](const char *variable, const std::string &item) {
    const std::string earlier = environment_variable(variable).value_or("");
    set_environment_variable(variable, earlier.empty() ? item : earlier + ":" + item);
  };
  // The loader cuts both lists at colons, and that of libraries at spaces too.
  const std::string path = library.string();
  if (path.find(':') != std::string::npos)
    return;
  const bool has_space = path.find(' ') != std::string::npos;
  if (has_space)
    add_last("LD_LIBRARY_PATH", library.parent_path());
  add_last("LD_PRELOAD", has_space ? library.filename() : library);
  // A shared AddressSanitizer would stop the program, for fear that the library replaces malloc.
  add_last("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void ignore_broken_pipes() { std::signal(SIGPIPE, SIG_IGN); }

} // namespace tandem
