// Arithmetic on integers that are held in several words of 64 bits.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace tandem::compiler::spirv {

/// The least significant comes first.
using words = llvm::SmallVector<llvm::Value *, 2>;

/// Operands have the same number of words, and so has the result.
class word_arithmetic {
public:
  explicit word_arithmetic(llvm::IRBuilder<> &builder) : m_builder(builder) {}

  /// Empty for a division of several words.
  words combine(llvm::Instruction::BinaryOps code, const words &left, const words &right);
  llvm::Value *compare(llvm::CmpInst::Predicate predicate, const words &left, const words &right);
  words select(llvm::Value *condition, const words &if_true, const words &if_false);

private:
  words add_or_subtract(llvm::Instruction::BinaryOps code, const words &left, const words &right);
  words multiply(const words &left, const words &right);
  llvm::Value *high_product(llvm::Value *left, llvm::Value *right);
  words shift(llvm::Instruction::BinaryOps code, const words &value, llvm::Value *amount);

  llvm::IRBuilder<> &m_builder;
};

} // namespace tandem::compiler::spirv
