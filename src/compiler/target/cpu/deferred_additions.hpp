// Threads that count in the same few places spend their time passing cache lines about. Where no
// work-item can tell, a thread gathers its atomic additions in a small table instead, and makes
// them when a place's slot is needed for another, or when its groups have ended.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace tandem::compiler::cpu {

constexpr uint64_t addition_slots = 512;
constexpr uint64_t addition_slot_bytes = 16; ///< an address, and a sum of 32 bits

/// Marks the relaxed additions that nothing follows, if the kernel never reads an atomic.
void mark_deferrable_additions(llvm::Function &item);

/// Sends the marked additions to the context's table. Returns whether there were any.
bool defer_additions(llvm::Function &item);

/// Makes the addition that waits in `slot`, if any. The builder must be before an instruction.
void settle_addition(llvm::IRBuilder<> &builder, llvm::Value *slot);

} // namespace tandem::compiler::cpu
