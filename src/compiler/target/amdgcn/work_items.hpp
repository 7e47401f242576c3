#pragma once

#include "compiler/kernel.hpp"

namespace tandem::compiler::amdgcn {

/// Lowers the builtins for ids, barriers, collectives and approximations.
void lower_work_item_builtins(llvm::Function &entry, const kernel &described, const target &where);

/// Lowers the builtins for atomics, and gives all scopes AMD's names.
void lower_atomics(llvm::Function &entry);

} // namespace tandem::compiler::amdgcn
