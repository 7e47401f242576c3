// Finds out whether a file starts with SYCL's header.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace clang {
class Preprocessor;
} // namespace clang

namespace tandem::compiler {

/// Empty unless the main file includes <sycl/sycl.hpp>, also through its own headers, after nothing
/// but standard headers, include guards and macros. Gives the names of those macros.
std::optional<std::vector<std::string>> macros_before_sycl(clang::Preprocessor &preprocessor);

} // namespace tandem::compiler
