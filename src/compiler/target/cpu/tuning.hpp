// Tells LLVM's own passes what SYCL allows in a kernel.
#pragma once

#include <vector>

namespace llvm {
class CallInst;
class Function;
class MDNode;
} // namespace llvm

namespace tandem::compiler::cpu {

/// Allows contraction, and says that mathematical functions set no errno.
void relax_arithmetic(llvm::Function &item);

/// Puts into a new access group the accesses that no other work-item may conflict with between two
/// barriers. That leaves out private memory, which work-items use in turn.
llvm::MDNode *mark_independent_accesses(llvm::Function &item);

/// Keeps every loop rolled, whatever its pragmas say.
void keep_loops_rolled(llvm::Function &item);

/// The atomic operations on local memory, which belongs to one thread.
std::vector<llvm::CallInst *> find_local_atomics(llvm::Function &item);

/// Whether x86-64-v3 would add to the instructions that `function` may use.
bool gains_from_x86_64_v3(const llvm::Function &function);
void target_x86_64_v3(llvm::Function &function);

} // namespace tandem::compiler::cpu
