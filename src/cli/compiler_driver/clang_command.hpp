// Translates the command line of tandem++ into clang's.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tandem::cli {

/// Clang's arguments, for a Tandem whose include/ and lib/ are under `prefix`.
/// Throws std::invalid_argument for a bad list of targets, or a misspelt option for it.
std::vector<std::string> clang_arguments(const std::vector<std::string> &arguments,
                                         const std::filesystem::path &prefix);

} // namespace tandem::cli
