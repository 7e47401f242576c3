#pragma once

#include <string>
#include <vector>

namespace tandem::cli {

/// The words that "@FILE" stands for, with GCC's quoting and nesting. Any other argument stands for
/// itself, as does a file that cannot be read.
std::vector<std::string> expand_response_file(const std::string &argument);

} // namespace tandem::cli
