#pragma once

#include <llvm/ADT/StringRef.h>

namespace llvm {
class Function;
}

namespace tandem::compiler::ptx {

/// Lowers the calls of outline/library_functions.hpp, except those to <math.h>.
void lower_library_calls(llvm::Function &entry);

/// Whether the CUDA driver itself defines the function.
bool is_driver_function(llvm::StringRef symbol);

} // namespace tandem::compiler::ptx
