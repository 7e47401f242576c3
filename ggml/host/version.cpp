#include "host/version.hpp"

#include <sstream>
#include <stdexcept>

namespace tandem::ggml {

// ggml's own number for its interface has stayed the same while layouts and meanings changed.
version check_version(const std::string &text, bool serves_newer) {
  constexpr version oldest{0, 9}, newest{0, 21};
  version found;
  char dot = 0;
  std::istringstream(text) >> found.first >> dot >> found.second;
  if (found < oldest)
    throw std::runtime_error("ggml " + text + " is too old; use version 0.9 or later");
  if (found > newest && !serves_newer)
    throw std::runtime_error("ggml " + text +
                             " is newer than 0.21, the last whose interface Tandem knows; set "
                             "TANDEM_GGML_ANY_VERSION=1 to try it all the same");
  return found;
}

} // namespace tandem::ggml
