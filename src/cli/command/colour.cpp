#include "cli/command/colour.hpp"

#include "base/files.hpp"
#include "base/system.hpp"

namespace tandem::cli {

std::string coloured(const std::string &words, colour kind, std::FILE *stream) {
  if (!is_terminal(stream) || !environment_variable("NO_COLOR").value_or("").empty() ||
      environment_variable("TERM") == "dumb")
    return words;
  return (kind == colour::error ? "\033[1;31m" : "\033[1m") + words + "\033[0m";
}

} // namespace tandem::cli
