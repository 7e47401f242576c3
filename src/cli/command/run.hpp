// tandem run
#pragma once

#include <string>
#include <vector>

namespace tandem::cli {

/// Becomes the command, set up so that a ggml host loads Tandem's backend and computes on it.
/// Throws std::system_error if the command cannot be started.
[[noreturn]] void run_with_backend(std::vector<std::string> command);

} // namespace tandem::cli
