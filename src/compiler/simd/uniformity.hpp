#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLFunctionalExtras.h>

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
class Value;
} // namespace llvm

namespace tandem::compiler::simd {

/// What differs between work-items that run a function together. It describes the function as it
/// was when analysed, and the function must be in LCSSA form.
class uniformity {
public:
  /// `differs` names the instructions whose results differ even when their operands do not.
  uniformity(llvm::Function &function, llvm::function_ref<bool(const llvm::Instruction &)> differs);

  /// Whether work-items that compute `value` together may get different results.
  bool varies(const llvm::Value &value) const { return m_varying.contains(&value); }

  /// Whether work-items may leave `block` by different edges.
  bool splits(const llvm::BasicBlock &block) const { return m_splitting.contains(&block); }

  /// Whether some work-items may run `block` while others do not.
  bool is_divergent(const llvm::BasicBlock &block) const { return m_divergent.contains(&block); }

private:
  llvm::DenseSet<const llvm::Value *> m_varying;
  llvm::DenseSet<const llvm::BasicBlock *> m_splitting;
  llvm::DenseSet<const llvm::BasicBlock *> m_divergent;
};

} // namespace tandem::compiler::simd
