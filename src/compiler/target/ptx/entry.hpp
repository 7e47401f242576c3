#pragma once

#include "compiler/kernel.hpp"

namespace llvm {
class Module;
}

namespace tandem::compiler::ptx {

/// Adds the function that a driver launches, with the kernel inlined. Its parameters are the kernel
/// object and the tandem_frame. It still calls builtins.
llvm::Function &build_entry(llvm::Module &module, const kernel &flattened,
                            const std::string &symbol);

} // namespace tandem::compiler::ptx
