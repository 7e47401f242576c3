#pragma once

#include "compiler/kernel.hpp"

namespace llvm {
class Module;
}

namespace tandem::compiler::amdgcn {

inline constexpr unsigned constant_space = 4;

/// Adds an entry that holds the kernel, and takes the kernel object, a tandem_frame and a
/// tandem_launch_details by value. It still calls builtins.
llvm::Function &build_entry(llvm::Module &module, const kernel &flattened,
                            const std::string &symbol);

/// Moves variables and constants out of the generic address space, where the host keeps them.
void assign_address_spaces(llvm::Function &entry);

} // namespace tandem::compiler::amdgcn
