// tandem profile
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tandem::cli {

/// Runs the command, prints the device time of its kernels, and leaves their timeline in a file.
/// Returns the command's status.
int profile(std::vector<std::string> command, const std::filesystem::path &timeline, bool as_json);

} // namespace tandem::cli
