#include "cli/compiler_driver/clang_command.hpp"

#include "cli/compiler_driver/response_file.hpp"
#include "compiler/targets.hpp"

#include <algorithm>
#include <stdexcept>

namespace tandem::cli {
namespace {

using words = std::vector<std::string>;

constexpr std::string_view targets_option = "--tandem-targets";

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::find(choices.begin(), choices.end(), word) != choices.end();
}

// Clang would take -fsycl as a request for its own, unfinished, SYCL mode.
bool is_own_option(const std::string &word) {
  return word == "-fsycl" || word.starts_with(targets_option);
}

// A response file stays one where it can: its words may be too many for a command line.
words expose_own_options(const words &arguments) {
  words exposed;
  for (const std::string &argument : arguments) {
    const words expanded = expand_response_file(argument);
    if (std::any_of(expanded.begin(), expanded.end(), is_own_option))
      exposed.insert(exposed.end(), expanded.begin(), expanded.end());
    else
      exposed.push_back(argument);
  }
  return exposed;
}

// Removes the options that are not clang's, and returns the list of targets.
std::string take_own_options(words &arguments) {
  std::string list(compiler::default_targets);
  words others;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const std::string &word = arguments[index];
    if (word == targets_option)
      list = ++index < arguments.size() ? arguments[index] : "";
    else if (word.starts_with(std::string(targets_option) + "="))
      list = word.substr(targets_option.size() + 1);
    else if (word.starts_with("--tandem") || word.starts_with("-fsycl-targets"))
      throw std::invalid_argument("unknown option '" + word + "'; name targets with " +
                                  std::string(targets_option) + "=" + list);
    else if (word != "-fsycl")
      others.push_back(word);
  }
  arguments = std::move(others);
  const compiler::target_list parsed = compiler::parse_build_targets(list);
  if (!parsed.error.empty())
    throw std::invalid_argument(std::string(targets_option) + ": " + parsed.error);
  return compiler::join_names(parsed.targets);
}

// Naming a library would make clang link even with no input, or with only a header to precompile.
bool links_program(const words &arguments) {
  words all;
  for (const std::string &argument : arguments)
    for (std::string &word : expand_response_file(argument))
      all.push_back(std::move(word));

  bool has_input = false;
  bool reads_headers = false;
  for (size_t index = 0; index < all.size(); ++index) {
    const std::string &word = all[index];
    if (is_one_of(word, {"-c", "-E", "-S", "-M", "-MM", "-r", "-fsyntax-only", "--precompile"}))
      return false;
    if (is_one_of(word, {"-o", "-x", "-I", "-L", "-D", "-U", "-isystem", "-iquote", "-include",
                         "-MF", "-MT", "-MQ", "-Xclang", "-Xlinker", "-mllvm", "-target"})) {
      if (++index < all.size() && word == "-x")
        reads_headers = all[index].ends_with("-header");
    } else if (word.starts_with("-x")) {
      reads_headers = word.ends_with("-header");
    } else if (word == "-" || !word.starts_with('-')) {
      const std::string extension = std::filesystem::path(word).extension();
      has_input |= !reads_headers && !is_one_of(extension, {".h", ".hh", ".hpp", ".hxx"});
    }
  }
  return has_input;
}

} // namespace

words clang_arguments(const words &arguments, const std::filesystem::path &prefix) {
  words result = expose_own_options(arguments);
  const std::string targets = take_own_options(result);
  const std::string libraries = prefix / "lib";
  const std::string plugin = libraries + "/libtandem-compiler.so";
  if (links_program(result))
    result.insert(result.end(),
                  {"-L" + libraries, "-ltandem", "-Xlinker", "-rpath", "-Xlinker", libraries});
  result.insert(result.begin(),
                {"--start-no-unused-arguments", "-fplugin=" + plugin, "-fpass-plugin=" + plugin,
                 "-fplugin-arg-tandem-targets=" + targets, "-isystem", prefix / "include",
                 "--end-no-unused-arguments"});
  return result;
}

} // namespace tandem::cli
