// Lets tandem++ take the place of a CMake project's own compiler for one target.
//
// CMake writes the launcher, then the compiler, then its arguments:
//   tandem++ --tandem-replace=N [OPTION...] [WRAPPER...] -- COMPILER... ARGUMENT...
// The compiler's N words are dropped, and a wrapper such as ccache runs clang instead.
#pragma once

#include <string>
#include <vector>

namespace tandem::cli {

/// Leaves tandem++'s own arguments, and returns the wrapper. Changes no other kind of command line.
std::vector<std::string> take_launcher_words(std::vector<std::string> &arguments);

} // namespace tandem::cli
