#include "base/settings.hpp"

#include "base/error.hpp"
#include "base/system.hpp"

#include <cctype>

namespace tandem {

std::vector<std::string> split_list(std::string_view value) {
  std::vector<std::string> items(1);
  for (const char character : value) {
    const auto code = static_cast<unsigned char>(character);
    if (character == ',')
      items.emplace_back();
    else if (std::isspace(code) == 0)
      items.back() += static_cast<char>(std::tolower(code));
  }
  std::erase(items, "");
  return items;
}

std::vector<std::string> read_list(const setting &which) {
  return split_list(environment_variable(which.name).value_or(""));
}

bool read_switch(const setting &which) {
  const std::string value = environment_variable(which.name).value_or("");
  const std::vector<std::string> items = split_list(value);
  if (items.empty())
    return false;
  const std::string word = items.size() == 1 ? items.front() : "";
  if (word == "1" || word == "on" || word == "true" || word == "yes")
    return true;
  if (word == "0" || word == "off" || word == "false" || word == "no")
    return false;
  throw std::runtime_error(text(which.name, " is \"", value, "\"; set it to 1 or 0"));
}

} // namespace tandem
