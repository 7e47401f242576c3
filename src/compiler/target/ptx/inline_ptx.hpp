#pragma once

#include <llvm/IR/IRBuilder.h>

namespace tandem::compiler::ptx {

/// Rewrites each /*ptx*/ statement from the host's spelling, which clang accepted, to NVPTX's.
void lower_inline_ptx(llvm::Function &function);

/// Emits a volatile statement that clobbers memory. In `text`, $0 is the result unless that is
/// void, and the operands follow.
llvm::CallInst *emit_ptx(llvm::IRBuilder<> &builder, llvm::Type *result, const llvm::Twine &text,
                         llvm::ArrayRef<llvm::Value *> operands = {});

} // namespace tandem::compiler::ptx
