#include "base/programs.hpp"

#include "base/system.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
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

int spawn(pid_t &child, std::vector<std::string> &words, standard_output output,
          const sigset_t &blocked) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output == standard_output::to_standard_error)
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  const int problem = posix_spawnp(&child, words.front().c_str(), &actions, &attributes,
                                   arguments_of(words).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return problem;
}

} // namespace

void give_programs_large_pages() {
  constexpr const char *variable = "GLIBC_TUNABLES";
  // Setting top_pad stops glibc from raising mmap_threshold by itself.
  const std::string ours = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x1000000:"
                           "glibc.malloc.mmap_threshold=0x2000000";
  const std::string users = environment_variable(variable).value_or("");
  // Of two values for one name, the later counts.
  set_environment_variable(variable, users.empty() ? ours : ours + ":" + users);
}

int run_program(std::vector<std::string> words, standard_output output) {
  sigset_t awaited, before;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM})
    sigaddset(&awaited, number);
  std::signal(SIGCHLD, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &awaited, &before);
  pid_t child = 0;
  const int problem = spawn(child, words, output, before);
  int status = 0;
  while (problem == 0 && waitpid(child, &status, WNOHANG) == 0) {
    // What the terminal sends has reached the program already.
    siginfo_t received{};
    if (sigwaitinfo(&awaited, &received) > 0 && received.si_code == SI_USER)
      kill(child, received.si_signo);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (problem != 0)
    throw std::system_error(problem, std::generic_category(), "cannot run " + words.front());
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void replace_process(std::vector<std::string> words) {
  const std::vector<char *> arguments = arguments_of(words);
  execvp(words.at(0).c_str(), arguments.data());
  throw std::system_error(errno, std::generic_category(), "cannot run " + words.front());
}

} // namespace tandem
