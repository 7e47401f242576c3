#pragma once

#include "compiler/kernel.hpp"

namespace tandem::compiler::ptx {

/// Lowers every builtin but those of local memory, atomics and fences.
void lower_work_item_builtins(llvm::Function &entry, const kernel &described, const target &where);

/// Whether it requires sub-groups that are parts of a warp.
bool divides_warps(const kernel &described);

} // namespace tandem::compiler::ptx
