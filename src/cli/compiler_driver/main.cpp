// tandem++: clang++ with Tandem's plugin, headers and runtime.

#include "cli/compiler_driver/link_step.hpp"
#include "compiler/targets.hpp"

#include <algorithm>
#include <cerrno>
#include <iostream>
#include <system_error>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

void print_help() {
  std::cout << "Usage: tandem++ [OPTION...] FILE...\n"
               "Compiles and links SYCL programs. It takes every option of clang++, and these:\n"
               "  --tandem-targets=LIST  compile kernels for these targets, such as cpu,sm_90a\n"
               "                         (default: "
            << tandem::compiler::default_targets
            << ")\n"
               "  -fsycl, -fsycl-targets=LIST, --acpp-targets=LIST and the like\n"
               "                         understood as by icpx and acpp; SYCL is always on\n"
               "With TANDEM_DUMP=DIRECTORY set, it also writes each kernel's PTX there.\n"
               "For the other options, run " TANDEM_CLANG " --help\n";
}

[[noreturn]] void fail_to_run(int code) {
  throw std::system_error(code, std::generic_category(),
                          "cannot run " TANDEM_CLANG ", which the package clang-22 holds");
}

std::vector<char *> clang_argv(const std::vector<std::string> &arguments) {
  std::vector<char *> pointers{const_cast<char *>(TANDEM_CLANG)};
  for (const std::string &word : arguments)
    pointers.push_back(const_cast<char *>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

[[noreturn]] void become_clang(const std::vector<std::string> &arguments) {
  execv(TANDEM_CLANG, clang_argv(arguments).data());
  fail_to_run(errno);
}

int run_clang(const std::vector<std::string> &arguments) {
  pid_t child = 0;
  if (const int code = posix_spawn(&child, TANDEM_CLANG, nullptr, nullptr,
                                   clang_argv(arguments).data(), environ))
    fail_to_run(code);
  int status = 0;
  if (waitpid(child, &status, 0) != child)
    fail_to_run(errno);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

} // namespace

int main(int count, char **values) try {
  const std::vector<std::string> arguments(values + 1, values + count);
  if (std::ranges::count(arguments, "--help") || std::ranges::count(arguments, "-h")) {
    print_help();
    return 0;
  }
  if (std::ranges::count(arguments, "--version"))
    std::cout << "tandem++ " TANDEM_VERSION "\n" << std::flush;
  const auto prefix = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  const tandem::cli::clang_command command = tandem::cli::translate_command(arguments, prefix);
  if (!command.program)
    become_clang(command.arguments);
  return tandem::cli::link_program(command, run_clang);
} catch (const std::exception &error) {
  std::cerr << "tandem++: error: " << error.what() << '\n';
  return 1;
}
