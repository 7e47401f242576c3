// The part of replacing the builtins for atomics and fences that all targets share.
#pragma once

#include <tandem/abi/builtins.h>

#include <llvm/IR/Instructions.h>

namespace tandem::compiler {

struct consistency {
  llvm::AtomicOrdering order;
  tandem_memory_scope scope;
};

/// What a call to `atomic`, `compare_exchange` or `fence` asks for.
consistency read_consistency(const llvm::CallInst &call);

/// Replaces a call to `atomic` or `compare_exchange`. Returns the instruction that accesses memory.
llvm::Instruction *replace_atomic(llvm::CallInst &call,
                                  llvm::SyncScope::ID scope = llvm::SyncScope::System);

} // namespace tandem::compiler
