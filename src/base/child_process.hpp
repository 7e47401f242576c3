// Copies of this process.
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

int process_id();

} // namespace tandem
