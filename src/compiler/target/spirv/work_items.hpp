#pragma once

#include "compiler/kernel.hpp"

namespace tandem::compiler::spirv {

/// Lowers ids, barriers, shuffles and approximations, and notes the sizes that the entry requires.
void lower_work_item_builtins(llvm::Function &entry, const kernel &described);

} // namespace tandem::compiler::spirv
