#pragma once

namespace llvm {
class Function;
}

namespace tandem::compiler::amdgcn {

/// Lowers the calls of outline/library_functions.hpp, except those to <math.h>, and traps.
void lower_library_calls(llvm::Function &entry);

} // namespace tandem::compiler::amdgcn
