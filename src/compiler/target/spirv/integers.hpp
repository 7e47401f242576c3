// Integers whose width SPIR-V lacks. They come from __int128, bit-fields, small structs that are
// passed by value, and LLVM's own rewriting.
#pragma once

#include <llvm/Support/Error.h>

namespace llvm {
class Function;
class Type;
} // namespace llvm

namespace tandem::compiler::spirv {

/// Whether it is an integer of a width other than 1, 8, 16, 32 and 64.
bool is_odd_integer(const llvm::Type *type);

/// Turns divisions beyond 64 bits into loops, which call intrinsics.
void expand_wide_divisions(llvm::Function &entry);

/// Computes odd integers, and arithmetic on single bits, in words of 64 bits.
llvm::Error split_odd_integers(llvm::Function &entry);

} // namespace tandem::compiler::spirv
