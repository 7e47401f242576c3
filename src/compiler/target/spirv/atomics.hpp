#pragma once

#include <llvm/Support/Error.h>

namespace llvm {
class Function;
}

namespace tandem::compiler::spirv {

/// Turns LLVM's atomic instructions into SPIR-V's. What the core of SPIR-V lacks becomes a loop.
llvm::Error lower_atomics(llvm::Function &entry);

} // namespace tandem::compiler::spirv
