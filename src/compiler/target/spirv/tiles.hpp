// Tiles on Intel's matrix units, through cl_intel_subgroup_matrix_multiply_accumulate.
#pragma once

#include "compiler/builtins.hpp"

#include <llvm/IR/Instruction.h>

namespace tandem::compiler::spirv {

/// Adds the code of a tile's builtin before the call, and leaves that.
void expand_tile(llvm::CallInst &call, builtin which, llvm::Value *lane, uint32_t lanes);

/// Whether it is a product of tiles, or only makes or takes apart the vectors of such. No other
/// vectors may reach the back end.
bool is_part_of_product(const llvm::Instruction &instruction);

} // namespace tandem::compiler::spirv
