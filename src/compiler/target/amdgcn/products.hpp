// AMD's instructions for products of tiles and of bytes.
#pragma once

#include "compiler/builtins.hpp"
#include "compiler/targets.hpp"

namespace tandem::compiler::amdgcn {

/// Adds the code of a tile's builtin before the call, and leaves that.
void expand_tile(llvm::CallInst &call, builtin which, llvm::Value *lane, const target &where);

void lower_dot_bytes(llvm::Function &entry, const target &where);

void lower_half_pairs(llvm::Function &entry);

} // namespace tandem::compiler::amdgcn
