// Other processes.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace tandem {

/// Hands a message to the parent at once.
using message_sender = std::function<void(const std::string &)>;

struct child_outcome {
  std::vector<std::string> messages;
  std::string output;  // its standard output and standard error
  std::string failure; // what it threw, or how it ended; empty if all went well
};

/// Runs code that may crash or hang, such as a vendor's driver, in a copy of this process, which
/// must have only one thread.
child_outcome run_in_child(const std::function<void(const message_sender &)> &body,
                           std::chrono::seconds time_limit);

enum class standard_output { shared, to_standard_error };

/// Runs a program to its end, searching PATH for the first word, and returns its status as a shell
/// would. Signals that ask this process to stop go to the program instead. Throws
/// std::system_error if it cannot be started.
int run_program(std::vector<std::string> words, standard_output output = standard_output::shared);

int process_id();

} // namespace tandem
