// Starting other programs, and being one.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tandem {

enum class standard_output { shared, to_standard_error };

/// What `main` was given, without the program's name, in UTF-8. A terminal shows UTF-8 from now on.
std::vector<std::string> take_arguments(int count, char **values);

/// Where one of Tandem's libraries lies, seen from this program. `name` is like "ggml-tandem".
std::filesystem::path installed_library(const std::string &name);

/// The library for `preload_into_programs`. Empty on a system that preloads none.
std::optional<std::filesystem::path> installed_preload_library();

/// A name under which the programs started from now on can load this library, even if they read it
/// from the environment in an old code page.
std::string library_name_for_programs(const std::filesystem::path &library);

/// Asks that the programs started from now on grow their heaps in large pages, and keep more freed
/// blocks at hand. That speeds up those that allocate much. What the user has set prevails.
void tune_heaps_of_programs();

/// Has the programs started from now on load the library, which has a folder to itself, before
/// their own. It cannot if the path holds a colon.
void preload_into_programs(const std::filesystem::path &library);

/// From now on, writing to a pipe that nobody reads only fails.
void ignore_broken_pipes();

struct program_end {
  int status; ///< as a shell would give it
  int signal; ///< that ended it, or zero
};

/// Runs a program to its end, searching PATH for the first word. Signals that are sent to this
/// process go to the program instead, and it does not outlive this process. Meanwhile `look` is
/// called a few times a second, until it returns false. Throws std::system_error if the program
/// cannot be started.
program_end watch_program(std::vector<std::string> words, standard_output output,
                          const std::function<bool()> &look);

/// The same without looking. Returns the status.
inline int run_program(std::vector<std::string> words,
                       standard_output output = standard_output::shared) {
  return watch_program(std::move(words), output, [] { return false; }).status;
}

/// Ends this process as the program ended, but leaves no core file.
[[noreturn]] void end_like(program_end end);

/// Replaces this process, or seems to, searching PATH for the first word. Throws std::system_error.
[[noreturn]] void replace_process(std::vector<std::string> words);

} // namespace tandem
