// tandem++: clang++ with Tandem's plugin, headers and runtime.

#include "cli/compiler_driver/clang_command.hpp"
#include "compiler/targets.hpp"

#include <algorithm>
#include <cerrno>
#include <iostream>
#include <system_error>

#include <unistd.h>

namespace {

void print_help() {
  std::cout << "Usage: tandem++ [OPTION...] FILE...\n"
               "Compiles and links SYCL programs. It takes every option of clang++, and these:\n"
               "  --tandem-targets=LIST  compile kernels for these targets, such as cpu,sm_90a\n"
               "                         (default: "
            << tandem::compiler::default_targets
            << ")\n"
               "  -fsycl                 accepted; SYCL is always on\n"
               "With TANDEM_DUMP=DIRECTORY set, it also writes each kernel's PTX there.\n"
               "For the other options, run " TANDEM_CLANG " --help\n";
}

[[noreturn]] void become_clang(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), TANDEM_CLANG);
  std::vector<char *> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(),
                         [](std::string &word) { return word.data(); });
  execv(TANDEM_CLANG, pointers.data());
  throw std::system_error(errno, std::generic_category(),
                          "cannot run " TANDEM_CLANG ", which the package clang-22 holds");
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
  become_clang(tandem::cli::clang_arguments(arguments, prefix));
} catch (const std::exception &error) {
  std::cerr << "tandem++: error: " << error.what() << '\n';
  return 1;
}
