// Runs clang again on the host's file, with the device's macros defined.
#pragma once

#include "compiler/frontend/device_macros.hpp"

#include <clang/Basic/SourceLocation.h>

#include <set>

namespace clang {
class CompilerInstance;
class FrontendAction;
} // namespace clang

namespace tandem::compiler {

/// The plugin's argument that keeps it out of such a run.
inline constexpr llvm::StringLiteral nested_argument = "nested";

/// In preprocessed text, each device's part starts with this.
inline constexpr llvm::StringLiteral device_text_start = "\n#if /* Tandem's device text */ ";

struct device_messages {
  std::string errors;
  /// Of #warning, each at its place in the host's text. Other warnings would repeat the host's.
  std::set<std::pair<clang::SourceLocation, std::string>> warnings;
};

/// If there are no errors, the files that it has read join the host's dependencies.
device_messages run_for_device(clang::CompilerInstance &host, const macro_values &macros,
                               clang::FrontendAction &action);

} // namespace tandem::compiler
