#pragma once

#include <llvm/Support/Error.h>

namespace llvm {
class Function;
}

namespace tandem::compiler::spirv {

/// Lowers the calls of outline/library_functions.hpp, except those to <math.h>, and traps. Here and
/// in the other passes, an error completes "a kernel cannot ...".
llvm::Error lower_library_calls(llvm::Function &entry);

/// Hands <math.h> to the functions that every OpenCL driver has.
void lower_maths(llvm::Function &entry);

} // namespace tandem::compiler::spirv
