#include "compiler/target/spirv/word_arithmetic.hpp"

namespace tandem::compiler::spirv {

using namespace llvm;

words word_arithmetic::combine(Instruction::BinaryOps code, const words &left, const words &right) {
  if (left.size() == 1 || Instruction::isBitwiseLogicOp(code)) {
    words result;
    for (const auto [x, y] : zip(left, right))
      result.push_back(m_builder.CreateBinOp(code, x, y));
    return result;
  }
  if (code == Instruction::Add || code == Instruction::Sub)
    return add_or_subtract(code, left, right);
  if (Instruction::isShift(code))
    return shift(code, left, right.front());
  return code == Instruction::Mul ? multiply(left, right) : words();
}

// The highest word that differs decides.
Value *word_arithmetic::compare(CmpInst::Predicate predicate, const words &left,
                                const words &right) {
  Value *result = nullptr;
  for (const auto [index, x, y] : enumerate(left, right)) {
    const bool is_highest = index + 1 == left.size();
    Value *here = m_builder.CreateICmp(
        is_highest ? predicate : ICmpInst::getUnsignedPredicate(predicate), x, y);
    result = result ? m_builder.CreateSelect(m_builder.CreateICmpEQ(x, y), result, here) : here;
  }
  return result;
}

words word_arithmetic::select(Value *condition, const words &if_true, const words &if_false) {
  words result;
  for (const auto [x, y] : zip(if_true, if_false))
    result.push_back(m_builder.CreateSelect(condition, x, y));
  return result;
}

words word_arithmetic::add_or_subtract(Instruction::BinaryOps code, const words &left,
                                       const words &right) {
  const CmpInst::Predicate wrapped =
      code == Instruction::Add ? CmpInst::ICMP_ULT : CmpInst::ICMP_UGT;
  words result;
  Value *carry = m_builder.getInt64(0);
  for (const auto [x, y] : zip(left, right)) {
    Value *plain = m_builder.CreateBinOp(code, x, y);
    Value *wraps = m_builder.CreateICmp(wrapped, plain, x);
    result.push_back(m_builder.CreateBinOp(code, plain, carry));
    wraps = m_builder.CreateOr(wraps, m_builder.CreateICmp(wrapped, result.back(), plain));
    carry = m_builder.CreateZExt(wraps, carry->getType());
  }
  return result;
}

words word_arithmetic::multiply(const words &left, const words &right) {
  const words zero(left.size(), m_builder.getInt64(0));
  words sum = zero;
  for (size_t i = 0; i < left.size(); ++i) {
    for (size_t j = 0; i + j < left.size(); ++j) {
      words product = zero;
      product[i + j] = m_builder.CreateMul(left[i], right[j]);
      if (i + j + 1 < left.size())
        product[i + j + 1] = high_product(left[i], right[j]);
      sum = add_or_subtract(Instruction::Add, sum, product);
    }
  }
  return sum;
}

Value *word_arithmetic::high_product(Value *left, Value *right) {
  const auto low = [&](Value *word) { return m_builder.CreateAnd(word, UINT32_MAX); };
  const auto high = [&](Value *word) { return m_builder.CreateLShr(word, 32); };
  const auto multiply_add = [&](Value *x, Value *y, Value *addend) {
    return m_builder.CreateAdd(m_builder.CreateMul(x, y), addend);
  };
  Value *x0 = low(left), *x1 = high(left), *y0 = low(right), *y1 = high(right);
  Value *first = multiply_add(x1, y0, high(m_builder.CreateMul(x0, y0)));
  Value *second = high(multiply_add(x0, y1, low(first)));
  return multiply_add(x1, y1, m_builder.CreateAdd(high(first), second));
}

// First by the bits within a word, then by whole words. Words are counted in the shift's direction.
words word_arithmetic::shift(Instruction::BinaryOps code, const words &value, Value *amount) {
  const bool leftwards = code == Instruction::Shl;
  const auto along = leftwards ? Instruction::Shl : Instruction::LShr;
  const auto against = leftwards ? Instruction::LShr : Instruction::Shl;
  Value *fill =
      code == Instruction::AShr ? m_builder.CreateAShr(value.back(), 63) : m_builder.getInt64(0);
  Value *bits = m_builder.CreateAnd(amount, 63);
  Value *other_bits = m_builder.CreateXor(bits, 63);
  Value *whole_words = m_builder.CreateLShr(amount, 6);

  words moved;
  Value *behind = fill;
  for (Value *word : leftwards ? value : words(reverse(value))) {
    Value *entering = m_builder.CreateBinOp(
        against, m_builder.CreateBinOp(against, behind, m_builder.getInt64(1)), other_bits);
    moved.push_back(m_builder.CreateOr(m_builder.CreateBinOp(along, word, bits), entering));
    behind = word;
  }
  words result(value.size(), fill);
  for (size_t step = 0; step < value.size(); ++step) {
    Value *is_step = m_builder.CreateICmpEQ(whole_words, m_builder.getInt64(step));
    for (size_t index = step; index < value.size(); ++index)
      result[index] = m_builder.CreateSelect(is_step, moved[index - step], result[index]);
  }
  return leftwards ? result : words(reverse(result));
}

} // namespace tandem::compiler::spirv
