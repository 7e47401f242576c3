// The builtins that mean the same in a CPU kernel and in host code.
#pragma once

namespace llvm {
class CallInst;
class Function;
} // namespace llvm

namespace tandem::compiler {

/// Replaces atomics, fences, approximations and the calls that order a kernel with its neighbours.
void lower_portable_builtins(llvm::Function &function);

/// Replaces an atomic or compare-exchange, on memory that no other thread sees, by plain accesses.
void lower_unshared_atomic(llvm::CallInst &call);

} // namespace tandem::compiler
