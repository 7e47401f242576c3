#pragma once

namespace llvm {
class Function;
}

namespace tandem::compiler::cpu {

/// Gives each source variable that lives in registers a copy in memory, so that a debugger shows
/// it throughout its scope.
void keep_variables_in_memory(llvm::Function &function);

} // namespace tandem::compiler::cpu
