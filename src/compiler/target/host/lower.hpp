#pragma once

namespace llvm {
class Module;
}

namespace tandem::compiler {

/// Gives the builtins that remain, which are outside any kernel, their meaning in host code.
void lower_for_host(llvm::Module &module);

} // namespace tandem::compiler
