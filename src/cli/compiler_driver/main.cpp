// tandem++: clang++ with Tandem's plugin, headers and runtime.

#include "base/programs.hpp"
#include "base/system.hpp"
#include "cli/compiler_driver/launcher.hpp"
#include "cli/compiler_driver/link_step.hpp"
#include "compiler/targets.hpp"

#include <algorithm>
#include <iostream>
#include <system_error>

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
               "  --target=x86_64-w64-mingw32, --target=aarch64-linux-gnu\n"
               "                         build for Windows, or for Linux on Arm\n"
               "With TANDEM_DUMP=DIRECTORY set, it also writes each kernel's GPU code there.\n"
               "For the other options, run " TANDEM_CLANG " --help\n";
}

using words = std::vector<std::string>;

words clang_command_line(words wrapper, const words &arguments) {
  if (!std::filesystem::exists(TANDEM_CLANG))
    throw std::runtime_error("cannot run " TANDEM_CLANG ", which the package clang-22 holds");
  wrapper.emplace_back(TANDEM_CLANG);
  wrapper.insert(wrapper.end(), arguments.begin(), arguments.end());
  return wrapper;
}

} // namespace

int main(int count, char **values) try {
  words arguments(values + 1, values + count);
  const words wrapper = tandem::cli::take_launcher_words(arguments);
  if (std::ranges::count(arguments, "--help") || std::ranges::count(arguments, "-h")) {
    print_help();
    return 0;
  }
  // Builds for icpx print this date. Under its own name, Tandem must not pass for DPC++.
  if (std::filesystem::path(values[0]).filename() == "icpx")
    arguments.insert(arguments.begin(), "-D__SYCL_COMPILER_VERSION=20250101");
  if (std::ranges::count(arguments, "--version"))
    std::cout << "tandem++ " TANDEM_VERSION "\n" << std::flush;
  const auto prefix = tandem::executable_path().parent_path().parent_path();
  const tandem::cli::clang_command command = tandem::cli::translate_command(arguments, prefix);
  tandem::tune_heaps_of_programs();
  if (!command.program)
    tandem::replace_process(clang_command_line(wrapper, command.arguments));
  return tandem::cli::link_program(command, [&](const words &step) {
    return tandem::run_program(clang_command_line(wrapper, step));
  });
} catch (const std::exception &error) {
  std::cerr << "tandem++: error: " << error.what() << '\n';
  return 1;
}
