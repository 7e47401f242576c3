#pragma once

#include "compiler/target/cpu/cut.hpp"

#include <llvm/ADT/DenseSet.h>

namespace llvm {
class LoadInst;
class Value;
} // namespace llvm

namespace tandem::compiler::cpu {

using value_set = llvm::DenseSet<const llvm::Value *>;

/// Whether `load`, in an item function, reads the kernel object, which never changes.
bool reads_kernel_object(const llvm::LoadInst &load);

/// Repairs an item function that has just been cut, so that private memory and values outlive the
/// cuts. Those in `shared` are saved once for the group. Sets the sizes in `plan`.
void keep_live_state(llvm::Function &item, const value_set &shared, llvm::MDNode *access_group,
                     cut_plan &plan);

} // namespace tandem::compiler::cpu
