// tandem completion
#pragma once

#include <string>
#include <vector>

namespace tandem::cli {

inline const std::vector<std::string> shells{"bash", "fish", "zsh"};

/// A command with its options and subcommands, or one of those.
struct completion {
  std::string word;
  std::string help;
  std::vector<completion> next = {};
};

/// A script for one of `shells`.
std::string completion_script(const std::string &shell, const completion &program);

} // namespace tandem::cli
