#pragma once

namespace llvm {
class Function;
}

namespace tandem::compiler::gpu {

/// Turns the builtins for atomics and fences into LLVM's instructions, with the scopes "block",
/// "device" and that of the system.
void lower_atomic_builtins(llvm::Function &entry);

} // namespace tandem::compiler::gpu
