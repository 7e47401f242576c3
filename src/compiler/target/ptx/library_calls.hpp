#pragma once

#include <llvm/ADT/StringRef.h>

namespace llvm {
class Function;
}

namespace tandem::compiler::ptx {

/// Lowers the calls of outline/library_functions.hpp, except those to <math.h>.
void lower_library_calls(llvm::Function &entry);

/// What the lowered calls leave for the driver to supply.
inline constexpr llvm::StringRef driver_functions[] = {"vprintf", "__assertfail"};

} // namespace tandem::compiler::ptx
