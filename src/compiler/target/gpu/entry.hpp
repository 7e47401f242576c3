// What the entries of all GPU targets share. Their first parameters point to the kernel object and
// to the tandem_frame.
#pragma once

#include "compiler/kernel.hpp"

namespace tandem::compiler::gpu {

// LLVM's GPU targets agree on these address spaces.
inline constexpr unsigned global_space = 1;
inline constexpr unsigned local_space = 3;

/// Fills an empty entry with the kernel, behind the test for a range's end. It still calls
/// builtins.
void add_body(llvm::Function &entry, const kernel &flattened);

/// Tells LLVM that every pointer in the parameters points to global memory.
void mark_global_pointers(llvm::Function &entry);

} // namespace tandem::compiler::gpu
