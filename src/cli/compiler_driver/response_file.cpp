#include "cli/compiler_driver/response_file.hpp"

#include <cctype>
#include <fstream>

namespace tandem::cli {
namespace {

// A file that names itself is left for clang to report.
constexpr int deepest_nesting = 8;

std::vector<std::string> read_words(std::istream &file) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (char character = 0; file.get(character);) {
    if (character == '\\' && file.get(character))
      words.back() += character;
    else if (quote ? character == quote : character == '"' || character == '\'')
      quote = quote ? '\0' : character;
    else if (!quote && std::isspace(static_cast<unsigned char>(character)))
      words.emplace_back();
    else
      words.back().push_back(character);
  }
  std::erase(words, "");
  return words;
}

void expand(const std::string &argument, int depth, std::vector<std::string> &words) {
  std::ifstream file;
  if (argument.starts_with('@') && depth < deepest_nesting)
    file.open(argument.substr(1));
  if (!file.is_open()) {
    words.push_back(argument);
    return;
  }
  for (const std::string &word : read_words(file))
    expand(word, depth + 1, words);
}

} // namespace

std::vector<std::string> expand_response_file(const std::string &argument) {
  std::vector<std::string> words;
  expand(argument, 0, words);
  return words;
}

} // namespace tandem::cli
