#include "compiler/target/spirv/integers.hpp"

#include "compiler/target/spirv/word_arithmetic.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/IntegerDivision.h>
#include <llvm/Transforms/Utils/Local.h>

namespace tandem::compiler::spirv {
namespace {

using namespace llvm;

unsigned width_of(const Value *value) { return value->getType()->getIntegerBitWidth(); }

// SPIR-V's booleans are no numbers: they have only logic and selection.
bool computes_with_bits(const Instruction &instruction) {
  if (isa<TruncInst, FPToSIInst, FPToUIInst, LoadInst>(instruction))
    return instruction.getType()->isIntegerTy(1);
  return (isa<ICmpInst, SIToFPInst, UIToFPInst, StoreInst>(instruction) ||
          (isa<BinaryOperator>(instruction) && !instruction.isBitwiseLogicOp())) &&
         instruction.getOperand(0)->getType()->isIntegerTy(1);
}

bool needs_splitting(const Instruction &instruction) {
  return is_odd_integer(instruction.getType()) || computes_with_bits(instruction) ||
         any_of(instruction.operands(),
                [](const Use &use) { return is_odd_integer(use->getType()); });
}

// The words of a value hold zeros above its width.
class integer_splitter {
public:
  explicit integer_splitter(LLVMContext &context) : m_builder(context), m_arithmetic(m_builder) {}

  /// False for an instruction that it cannot split. Definitions come before their uses.
  bool split(Instruction &instruction) {
    m_builder.SetInsertPoint(&instruction);
    m_replaced.push_back(&instruction);
    if (instruction.isAtomic())
      return false;
    if (auto *store = dyn_cast<StoreInst>(&instruction)) {
      access(*store, words_of(store->getValueOperand()));
      return true;
    }
    if (!instruction.getType()->isIntegerTy())
      return convert_to_real(instruction);
    words result = compute(instruction);
    if (result.empty())
      return false;
    const unsigned width = width_of(&instruction);
    result.resize(divideCeil(width, 64), m_builder.getInt64(0));
    if (!isa<PHINode>(instruction))
      result.back() = m_builder.CreateAnd(result.back(), UINT64_MAX >> (-width % 64));
    if (is_odd_integer(instruction.getType()))
      m_words[&instruction] = result;
    else
      instruction.replaceAllUsesWith(width == 1
                                         ? m_builder.CreateIsNotNull(result[0])
                                         : m_builder.CreateTrunc(result[0], instruction.getType()));
    return true;
  }

  void finish() {
    for (Instruction *old : m_replaced)
      if (auto *phi = dyn_cast<PHINode>(old))
        for (const auto [value, block] : zip(phi->incoming_values(), phi->blocks()))
          for (const auto [joined, word] : zip(words_of(phi), words_of(value)))
            cast<PHINode>(joined)->addIncoming(word, block);
    for (Instruction *old : m_replaced)
      old->dropAllReferences();
    for (Instruction *old : m_replaced)
      old->eraseFromParent();
  }

private:
  words words_of(Value *value) {
    if (!is_odd_integer(value->getType()))
      return {m_builder.CreateZExt(value, m_builder.getInt64Ty())};
    if (const auto known = m_words.find(value); known != m_words.end())
      return known->second;
    words constant(divideCeil(width_of(value), 64), m_builder.getInt64(0));
    if (!isa<UndefValue>(value))
      for (auto [index, word] : enumerate(constant))
        word = m_builder.getInt64(cast<ConstantInt>(value)->getValue().getRawData()[index]);
    return constant;
  }

  words extended(Value *value, bool is_signed) {
    words result = words_of(value);
    if (const unsigned spare = -width_of(value) % 64; is_signed && spare != 0)
      result.back() = m_builder.CreateAShr(m_builder.CreateShl(result.back(), spare), spare);
    return result;
  }

  // Empty if it cannot. Bits above the width may be anything.
  words compute(Instruction &instruction) {
    const size_t count = divideCeil(width_of(&instruction), 64);
    Value *first = instruction.getOperand(0);
    switch (instruction.getOpcode()) {
    case Instruction::PHI: {
      words joined(count);
      for (Value *&word : joined)
        word = m_builder.CreatePHI(m_builder.getInt64Ty(), instruction.getNumOperands());
      return joined;
    }
    case Instruction::Select:
      return m_arithmetic.select(first, words_of(instruction.getOperand(1)),
                                 words_of(instruction.getOperand(2)));
    case Instruction::Freeze: {
      words frozen = words_of(first);
      for (Value *&word : frozen)
        word = m_builder.CreateFreeze(word);
      return frozen;
    }
    case Instruction::Trunc:
    case Instruction::ZExt:
      return words_of(first);
    case Instruction::SExt: {
      words result = extended(first, true);
      result.resize(count, m_builder.CreateAShr(result.back(), 63));
      return result;
    }
    case Instruction::FPToSI:
    case Instruction::FPToUI:
    case Instruction::PtrToInt:
      if (count > 1 && !isa<PtrToIntInst>(instruction))
        return {};
      return {m_builder.CreateCast(cast<CastInst>(instruction).getOpcode(), first,
                                   m_builder.getInt64Ty())};
    case Instruction::Load:
      return access(instruction, words(count, m_builder.getInt64(0)));
    case Instruction::ICmp: {
      const auto &comparison = cast<ICmpInst>(instruction);
      const words left = extended(first, comparison.isSigned());
      return words_of(
          m_arithmetic.compare(comparison.getPredicate(), left,
                               extended(comparison.getOperand(1), comparison.isSigned())));
    }
    default:
      return isa<BinaryOperator>(instruction) ? combine(cast<BinaryOperator>(instruction))
                                              : words();
    }
  }

  words combine(BinaryOperator &operation) {
    const Instruction::BinaryOps code = operation.getOpcode();
    const bool divides_signed = code == Instruction::SDiv || code == Instruction::SRem;
    const words left =
        extended(operation.getOperand(0), divides_signed || code == Instruction::AShr);
    return m_arithmetic.combine(code, left, extended(operation.getOperand(1), divides_signed));
  }

  bool convert_to_real(Instruction &conversion) {
    if (!isa<SIToFPInst, UIToFPInst>(conversion) || width_of(conversion.getOperand(0)) > 64)
      return false;
    conversion.replaceAllUsesWith(m_builder.CreateCast(
        cast<CastInst>(conversion).getOpcode(),
        extended(conversion.getOperand(0), isa<SIToFPInst>(conversion))[0], conversion.getType()));
    return true;
  }

  // Stores the words, or loads into them, in pieces that touch no other byte.
  words access(Instruction &whole, words value) {
    const uint64_t bytes = divideCeil(getLoadStoreType(&whole)->getIntegerBitWidth(), 8);
    for (uint64_t offset = 0, step = 0; offset < bytes; offset += step) {
      step = std::min<uint64_t>(bit_floor(bytes - offset), 8);
      Type *piece = m_builder.getIntNTy(8 * step);
      Value *address = m_builder.CreateConstInBoundsGEP1_64(
          m_builder.getInt8Ty(), getLoadStorePointerOperand(&whole), offset);
      const Align alignment = commonAlignment(getLoadStoreAlignment(&whole), offset);
      Value *&word = value[offset / 8];
      const uint64_t shift = offset % 8 * 8;
      if (isa<StoreInst>(whole)) {
        m_builder.CreateAlignedStore(
            m_builder.CreateTrunc(m_builder.CreateLShr(word, shift), piece), address, alignment,
            whole.isVolatile());
      } else {
        Value *loaded = m_builder.CreateAlignedLoad(piece, address, alignment, whole.isVolatile());
        word = m_builder.CreateOr(
            m_builder.CreateShl(m_builder.CreateZExt(loaded, word->getType()), shift), word);
      }
    }
    return value;
  }

  IRBuilder<> m_builder;
  word_arithmetic m_arithmetic;
  DenseMap<Value *, words> m_words;
  SmallVector<Instruction *> m_replaced;
};

} // namespace

bool is_odd_integer(const Type *type) {
  return type->isIntegerTy() && !is_contained({1U, 8U, 16U, 32U, 64U}, type->getIntegerBitWidth());
}

void expand_wide_divisions(Function &entry) {
  SmallVector<BinaryOperator *> divisions;
  for (Instruction &instruction : instructions(entry))
    if (instruction.isIntDivRem() && instruction.getType()->isIntegerTy() &&
        width_of(&instruction) > 64)
      divisions.push_back(cast<BinaryOperator>(&instruction));
  for (BinaryOperator *division : divisions) {
    if (division->getOpcode() == Instruction::UDiv || division->getOpcode() == Instruction::SDiv)
      expandDivision(division);
    else
      expandRemainder(division);
  }
}

Error split_odd_integers(Function &entry) {
  removeUnreachableBlocks(entry);
  integer_splitter splitter(entry.getContext());
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&entry))
    for (Instruction &instruction : *block)
      if (needs_splitting(instruction) && !splitter.split(instruction))
        return createStringError(Twine("apply '") + instruction.getOpcodeName() +
                                 "' to an integer of this width; use one of 64 bits");
  splitter.finish();
  return Error::success();
}

} // namespace tandem::compiler::spirv
