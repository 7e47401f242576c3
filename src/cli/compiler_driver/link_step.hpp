// Finishes the kernels that call SYCL_EXTERNAL functions of other files.
//
// Only the linker knows which files a program holds, so the program is linked first. If kernels in
// it await code, that is compiled from the program's bitcode, and the link is repeated with it.
#pragma once

#include "cli/compiler_driver/clang_command.hpp"

#include <functional>

namespace tandem::cli {

/// Runs a command that links. `run_clang` returns clang's exit status, and so does this.
int link_program(const clang_command &command,
                 const std::function<int(const std::vector<std::string> &)> &run_clang);

} // namespace tandem::cli
