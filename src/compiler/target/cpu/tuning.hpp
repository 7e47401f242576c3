// Tells LLVM's own passes what SYCL allows in a kernel.
#pragma once

#include <vector>

namespace llvm {
class CallInst;
class Function;
class MDNode;
class Value;
} // namespace llvm

namespace tandem::compiler::cpu {

/// Allows contraction, and says that mathematical functions set no errno.
void relax_arithmetic(llvm::Function &item);

/// Puts into a new access group the accesses that no other work-item may conflict with between two
/// barriers. That leaves out private memory, which work-items use in turn.
llvm::MDNode *mark_independent_accesses(llvm::Function &item);

/// Keeps every loop rolled, whatever its pragmas say.
void keep_loops_rolled(llvm::Function &item);

/// Whether copies of `item`, or of its loops, would cost much time to compile.
bool is_long(const llvm::Function &item);

bool is_sanitised(const llvm::Function &item);

bool is_local_memory(const llvm::Value &pointer);

/// Marks the atomic operations on local memory, which belongs to one thread. They can then be found
/// whatever becomes of their addresses.
void mark_local_atomics(llvm::Function &item);
std::vector<llvm::CallInst *> local_atomics(llvm::Function &item);

} // namespace tandem::compiler::cpu
