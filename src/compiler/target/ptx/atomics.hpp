#pragma once

namespace llvm {
class Function;
}

namespace tandem::compiler::ptx {

/// Lowers the atomic and fence builtins, and makes C++'s own atomics keep their order.
void lower_atomics(llvm::Function &entry);

} // namespace tandem::compiler::ptx
