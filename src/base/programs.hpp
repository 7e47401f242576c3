// Starting other programs.
#pragma once

#include <string>
#include <vector>

namespace tandem {

enum class standard_output { shared, to_standard_error };

/// Asks that the programs started from now on grow their heaps in large pages, which spares those
/// that allocate much most of their page faults. What the user has set for the heap prevails.
void give_programs_large_pages();

/// Runs a program to its end, searching PATH for the first word, and returns its status as a shell
/// would. Signals that ask this process to stop go to the program instead. Throws
/// std::system_error if it cannot be started.
int run_program(std::vector<std::string> words, standard_output output = standard_output::shared);

/// Replaces this process, searching PATH for the first word. Throws std::system_error.
[[noreturn]] void replace_process(std::vector<std::string> words);

} // namespace tandem
