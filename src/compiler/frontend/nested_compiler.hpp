// Runs clang again, inside the compiler that runs the plugin.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

namespace tandem::compiler {

/// The host's options for another input, less those that would write to the host's files.
clang::CompilerInvocation nested_invocation(clang::CompilerInstance &host,
                                            const clang::FrontendInputFile &input);

/// It sees the host's files, and has no diagnostics yet.
std::unique_ptr<clang::CompilerInstance>
nested_compiler(clang::CompilerInstance &host, const clang::CompilerInvocation &invocation);

} // namespace tandem::compiler
