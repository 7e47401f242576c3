// Calls to the functions that the back end turns into SPIR-V's own instructions.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace tandem::compiler::spirv {

// In SPIR-V, address space 0 is private memory alone.
inline constexpr unsigned constant_space = 2;
inline constexpr unsigned generic_space = 4;

// The numbers of SPIR-V's scopes and memory semantics.
enum class scope : uint32_t { system = 0, device = 1, work_group = 2, sub_group = 3 };
llvm::Value *scope_operand(llvm::IRBuilder<> &builder, scope reach);
llvm::Value *semantics_operand(llvm::IRBuilder<> &builder, llvm::AtomicOrdering order);

/// Mangles `name` as OpenCL C would for these arguments, among which one may point to `pointee`.
llvm::CallInst *call_builtin(llvm::IRBuilder<> &builder, llvm::StringRef name, llvm::Type *result,
                             llvm::ArrayRef<llvm::Value *> arguments,
                             llvm::Type *pointee = nullptr);

/// For one that only computes its result, so that LLVM may move, share or drop it.
llvm::CallInst *call_pure_builtin(llvm::IRBuilder<> &builder, llvm::StringRef name,
                                  llvm::Type *result, llvm::ArrayRef<llvm::Value *> arguments);

} // namespace tandem::compiler::spirv
