#include "compiler/target/vulkan/word_pairs.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;
using namespace PatternMatch;

using word_pair = std::array<Value *, 2>; // the low one first

bool is_wide(const Value *value) { return value->getType()->isIntegerTy(64); }

bool only_moves_bits(Instruction &instruction) {
  const APInt *distance = nullptr;
  return is_wide(&instruction) &&
         (instruction.isBitwiseLogicOp() ||
          isa<ZExtInst, PHINode, SelectInst, FreezeInst>(instruction) ||
          (match(&instruction, m_LogicalShift(m_Value(), m_APInt(distance))) && distance->ult(64)));
}

/// The values that are made of nothing but words and constants.
SmallPtrSet<Instruction *, 32> find_pairs(Function &function) {
  SmallPtrSet<Instruction *, 32> pairs;
  SmallVector<Instruction *> doubted;
  for (Instruction &instruction : instructions(function))
    if (only_moves_bits(instruction)) {
      pairs.insert(&instruction);
      doubted.push_back(&instruction);
    }
  const auto suits = [&](Value *operand) {
    return !is_wide(operand) || isa<ConstantInt, UndefValue>(operand) ||
           pairs.contains(dyn_cast<Instruction>(operand));
  };
  while (!doubted.empty()) {
    Instruction *next = doubted.pop_back_val();
    if (pairs.contains(next) && !all_of(next->operands(), suits) && pairs.erase(next))
      for (User *user : next->users())
        doubted.push_back(cast<Instruction>(user));
  }
  return pairs;
}

class pair_splitter {
public:
  explicit pair_splitter(LLVMContext &context) : m_builder(context) {}

  /// Except for those of phis, operands come before their users.
  void split(Instruction &pair) {
    m_builder.SetInsertPoint(&pair);
    const word_pair words{word_of(pair, 0), word_of(pair, 1)};
    m_words[&pair] = words;
    if (auto *phi = dyn_cast<PHINode>(&pair))
      m_phis.push_back(phi);
  }

  void bypass(TruncInst &narrowing) {
    m_builder.SetInsertPoint(&narrowing);
    narrowing.replaceAllUsesWith(
        m_builder.CreateTrunc(known(narrowing.getOperand(0), 0), narrowing.getType()));
  }

  void finish() {
    for (PHINode *phi : m_phis)
      for (const auto [value, block] : zip(phi->incoming_values(), phi->blocks()))
        for (const unsigned which : {0U, 1U})
          cast<PHINode>(known(phi, which))->addIncoming(known(value, which), block);
  }

private:
  Value *known(Value *pair, unsigned which) {
    if (const auto *constant = dyn_cast<ConstantInt>(pair))
      return m_builder.getInt32(constant->getZExtValue() >> 32 * which);
    return isa<UndefValue>(pair) ? m_builder.getInt32(0) : m_words.at(pair)[which];
  }

  Value *word_of(Instruction &pair, unsigned which) {
    if (isa<PHINode>(pair))
      return m_builder.CreatePHI(m_builder.getInt32Ty(), pair.getNumOperands());
    const auto operand = [&](unsigned index) { return known(pair.getOperand(index), which); };
    if (isa<ZExtInst>(pair))
      return which == 0 ? m_builder.CreateZExt(pair.getOperand(0), m_builder.getInt32Ty())
                        : m_builder.getInt32(0);
    if (isa<FreezeInst>(pair))
      return m_builder.CreateFreeze(operand(0));
    if (isa<SelectInst>(pair))
      return m_builder.CreateSelect(pair.getOperand(0), operand(1), operand(2));
    if (pair.isBitwiseLogicOp())
      return m_builder.CreateBinOp(cast<BinaryOperator>(pair).getOpcode(), operand(0), operand(1));
    const auto distance = static_cast<int>(cast<ConstantInt>(pair.getOperand(1))->getZExtValue());
    return bits_from(pair.getOperand(0),
                     (which == 0 ? 0 : 32) +
                         (pair.getOpcode() == Instruction::Shl ? -distance : distance));
  }

  /// 32 of them, with zeros outside the pair.
  Value *bits_from(Value *pair, int first) {
    Value *bits = m_builder.getInt32(0);
    for (const int which : {0, 1}) {
      const int left = 32 * which - first;
      if (std::abs(left) < 32)
        bits = m_builder.CreateOr(bits, left < 0 ? m_builder.CreateLShr(known(pair, which), -left)
                                                 : m_builder.CreateShl(known(pair, which), left));
    }
    return bits;
  }

  IRBuilder<> m_builder;
  DenseMap<Value *, word_pair> m_words;
  SmallVector<PHINode *> m_phis;
};

} // namespace

void bypass_word_pairs(Function &function) {
  const auto pairs = find_pairs(function);
  pair_splitter splitter(function.getContext());
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &instruction : *block) {
      if (pairs.contains(&instruction))
        splitter.split(instruction);
      else if (auto *narrowing = dyn_cast<TruncInst>(&instruction);
               narrowing && pairs.contains(dyn_cast<Instruction>(narrowing->getOperand(0))))
        splitter.bypass(*narrowing);
    }
  splitter.finish();
}

} // namespace tandem::compiler::vulkan
