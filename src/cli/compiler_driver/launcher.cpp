#include "cli/compiler_driver/launcher.hpp"

#include <algorithm>
#include <stdexcept>

namespace tandem::cli {

std::vector<std::string> take_launcher_words(std::vector<std::string> &arguments) {
  constexpr std::string_view option = "--tandem-replace=";
  if (arguments.empty() || !arguments.front().starts_with(option))
    return {};
  const long count = std::strtol(&arguments.front()[option.size()], nullptr, 10);
  const auto dashes = std::ranges::find(arguments, "--");
  if (count < 1 || count >= arguments.end() - dashes)
    throw std::invalid_argument("'" + arguments.front() + "' needs '--' and then a compiler");
  const auto start = std::find_if(arguments.begin(), dashes,
                                  [](const std::string &word) { return !word.starts_with('-'); });
  std::vector<std::string> wrapper(start, dashes);
  arguments.erase(start, dashes + 1 + count);
  arguments.erase(arguments.begin());
  return wrapper;
}

} // namespace tandem::cli
