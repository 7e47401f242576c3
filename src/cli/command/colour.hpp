#pragma once

#include <cstdio>
#include <string>

namespace tandem::cli {

enum class colour { heading, error };

/// The words as they are, unless the stream is a terminal and NO_COLOR is not set.
std::string coloured(const std::string &words, colour kind, std::FILE *stream);

} // namespace tandem::cli
