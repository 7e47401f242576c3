#pragma once

namespace llvm {
class Module;
}

namespace tandem::compiler {

/// Compiles every kernel of a module that clang has just emitted, stores the code in the module,
/// and leaves ordinary host IR with no builtin in it.
void compile_kernels(llvm::Module &module);

} // namespace tandem::compiler
