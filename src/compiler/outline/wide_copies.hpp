// A GPU moves 16 aligned bytes in one instruction. Left to itself, LLVM would cut the copy of a
// struct into one access for each field, and rejoin only those of equal size.
#pragma once

namespace llvm {
class Function;
}

namespace tandem::compiler {

/// Rewrites aligned copies between a variable and other memory. That memory gets 16-byte accesses;
/// the variable gets words, so that it can still live in registers. Returns whether it changed any.
bool keep_copies_wide(llvm::Function &function);

/// Rewrites the aligned copies that are left once everything is inlined.
void widen_remaining_copies(llvm::Function &function);

} // namespace tandem::compiler
