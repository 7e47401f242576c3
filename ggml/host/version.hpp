// The versions of ggml whose interface the backend knows.
#pragma once

#include <string>
#include <utility>

namespace tandem::ggml {

using version = std::pair<int, int>;

/// Reads what `ggml_version` returns. Throws std::runtime_error unless that version is served.
version check_version(const std::string &text, bool serves_newer);

} // namespace tandem::ggml
