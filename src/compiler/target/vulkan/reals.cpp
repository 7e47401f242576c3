#include "compiler/target/vulkan/reals.hpp"

#include "compiler/builtins.hpp"
#include "compiler/target/vulkan/operations.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;
using namespace PatternMatch;

// The library names each function after the type of its first argument.
Value *call_library(IRBuilder<> &builder, StringRef name, Type *result,
                    ArrayRef<Value *> arguments) {
  const auto types = map_to_vector(arguments, [](Value *value) { return value->getType(); });
  const std::string symbol =
      ("vulkan_" + name + (types.front()->isDoubleTy() ? "_double" : "_float")).str();
  CallInst *call = builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
                                          symbol, FunctionType::get(result, types, false)),
                                      arguments);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

Value *to_float(IRBuilder<> &builder, Value *narrow) {
  Type *word = builder.getInt32Ty();
  if (isa<Constant>(narrow))
    return builder.CreateFPExt(narrow, builder.getFloatTy());
  Value *bits = nullptr, *pair = nullptr;
  if (!match(narrow, m_BitCast(m_Value(bits))) || !bits->getType()->isIntegerTy())
    bits = builder.CreateBitCast(narrow, builder.getInt16Ty());
  if (narrow->getType()->isBFloatTy())
    return builder.CreateBitCast(builder.CreateShl(builder.CreateZExt(bits, word), 16),
                                 builder.getFloatTy());
  const bool is_upper =
      match(bits, m_Trunc(m_LShr(m_Value(pair), m_SpecificInt(16)))) && pair->getType() == word;
  if (!is_upper && (!match(bits, m_Trunc(m_Value(pair))) || pair->getType() != word))
    pair = builder.CreateZExt(bits, word);
  return builder.CreateExtractValue(call_operation(builder, operation::extended,
                                                   GLSLstd450UnpackHalf2x16,
                                                   vector_of(builder.getFloatTy(), 2), pair),
                                    is_upper ? 1 : 0);
}

// NVIDIA's driver drops a rounding to half whose result it sees being widened again. It cannot once
// the bits have met `zero`, which is null where nothing is widened.
Value *to_narrow(IRBuilder<> &builder, Value *value, Type *narrow, Value *zero) {
  if (value->getType()->isDoubleTy())
    value = call_library(builder, "round_to_odd", builder.getFloatTy(), value);
  Value *bits = call_library(builder, narrow->isHalfTy() ? "to_half" : "to_bfloat",
                             builder.getInt16Ty(), value);
  if (zero && narrow->isHalfTy())
    bits = builder.CreateXor(bits, zero);
  return builder.CreateBitCast(bits, narrow);
}

void lower_half_pairs(Function &entry, Value *zero) {
  for (const auto [call, which] : builtin_calls(entry)) {
    const bool rounds = which == builtin::pack_halves;
    if (!rounds && which != builtin::multiply_add_halves)
      continue;
    IRBuilder<> builder(call);
    Value *pair = call_operation(builder, operation::half_pair,
                                 to_underlying(rounds ? spv::Op::OpFConvert : spv::Op::OpExtInst),
                                 call->getType(), SmallVector<Value *>(call->args()));
    if (rounds && zero)
      pair = builder.CreateXor(pair, builder.CreateMul(builder.CreateZExt(zero, call->getType()),
                                                       builder.getInt32(0x10001)));
    replace(*call, pair);
  }
}

bool is_narrow(const Value *value) { return value->getType()->is16bitFPTy(); }

// A float has more than twice the bits, so rounding twice gives the same result.
Value *compute_in_float(Instruction &instruction, Value *zero) {
  IRBuilder<> builder(&instruction);
  SmallVector<Value *> operands(instruction.operands());
  for (Value *&operand : operands)
    if (is_narrow(operand))
      operand = to_float(builder, operand);
  Type *type = instruction.getType(), *wide = is_narrow(&instruction) ? builder.getFloatTy() : type;
  Value *result = nullptr;
  if (isa<FPTruncInst, FPExtInst>(instruction)) {
    result = is_narrow(&instruction) ? operands[0] : builder.CreateFPExt(operands[0], type);
  } else if (const auto *call = dyn_cast<IntrinsicInst>(&instruction)) {
    result = builder.CreateIntrinsic(wide, call->getIntrinsicID(), ArrayRef(operands).drop_back());
  } else {
    Instruction *copy = instruction.clone();
    copy->mutateType(wide);
    for (const auto [index, operand] : enumerate(operands))
      copy->setOperand(index, operand);
    result = builder.Insert(copy);
  }
  return is_narrow(&instruction) ? to_narrow(builder, result, type, zero) : result;
}

bool computes_with_narrow(const Instruction &instruction) {
  return isa<UnaryOperator, BinaryOperator, FCmpInst, CastInst, IntrinsicInst>(instruction) &&
         !isa<BitCastInst>(instruction) &&
         (is_narrow(&instruction) ||
          any_of(instruction.operands(), [](const Use &use) { return is_narrow(use); }));
}

bool widens_half(const Instruction &instruction) {
  return computes_with_narrow(instruction) &&
         any_of(instruction.operands(), [](const Use &use) { return use->getType()->isHalfTy(); });
}

bool is_fusable_sum(const User *user) {
  const auto *sum = dyn_cast<BinaryOperator>(user);
  return sum && is_contained({Instruction::FAdd, Instruction::FSub}, sum->getOpcode()) &&
         sum->hasAllowContract();
}

Value *fuse(IRBuilder<> &builder, Instruction &sum) {
  for (const unsigned side : {0, 1}) {
    auto *product = dyn_cast<BinaryOperator>(sum.getOperand(side));
    if (!product || product->getOpcode() != Instruction::FMul || !product->hasAllowContract() ||
        !all_of(product->users(), is_fusable_sum))
      continue;
    Value *factor = product->getOperand(0), *addend = sum.getOperand(1 - side);
    if (sum.getOpcode() == Instruction::FSub) {
      Value *&subtracted = side == 0 ? addend : factor;
      subtracted = builder.CreateFNeg(subtracted);
    }
    return builder.CreateIntrinsic(sum.getType(), Intrinsic::fmuladd,
                                   {factor, product->getOperand(1), addend});
  }
  return nullptr;
}

// Some drivers take a double's fraction off as if it had a float's digits.
StringRef exact_function(const IntrinsicInst &call) {
  const Intrinsic::ID id = call.getIntrinsicID();
  if (call.getType()->isDoubleTy() &&
      is_contained({Intrinsic::nearbyint, Intrinsic::rint, Intrinsic::roundeven}, id))
    return "rint";
  const bool is_rough = is_contained({Intrinsic::fma, Intrinsic::sqrt}, id) ||
                        (call.getType()->isDoubleTy() &&
                         is_contained({Intrinsic::ceil, Intrinsic::floor, Intrinsic::trunc}, id));
  return is_rough ? Intrinsic::getBaseName(id).split('.').second : "";
}

// Null if it can stay.
Value *replacement(Instruction &instruction) {
  const auto *real = dyn_cast<FPMathOperator>(&instruction);
  if (!real)
    return nullptr;
  IRBuilder<> builder(&instruction);
  Type *type = instruction.getType();
  if (is_fusable_sum(&instruction))
    return fuse(builder, instruction);
  if (real->hasApproxFunc())
    return nullptr;
  if (instruction.getOpcode() == Instruction::FDiv && !real->hasAllowReciprocal())
    return call_library(
        builder, type->isFloatTy() && real->getFPAccuracy() >= 2.5F ? "divide_roughly" : "divide",
        type, {instruction.getOperand(0), instruction.getOperand(1)});
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  const StringRef name = call ? exact_function(*call) : "";
  return name.empty() ? nullptr
                      : call_library(builder, name, type, SmallVector<Value *>(call->args()));
}

Value *copy_sign(IRBuilder<> &builder, Value *magnitude, Value *sign) {
  Type *type = sign->getType(), *bits = builder.getIntNTy(type->getScalarSizeInBits());
  const APInt mask = APInt::getSignMask(type->getScalarSizeInBits());
  Value *kept = builder.CreateAnd(builder.CreateBitCast(magnitude, bits), ~mask);
  return builder.CreateBitCast(
      builder.CreateOr(builder.CreateAnd(builder.CreateBitCast(sign, bits), mask), kept), type);
}

} // namespace

void relax_fused_products(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (const auto *call = dyn_cast<IntrinsicInst>(&instruction);
        call && call->getIntrinsicID() == Intrinsic::fma) {
      IRBuilder<> builder(&instruction);
      replace(instruction, call_library(builder, "close_fma", call->getType(),
                                        SmallVector<Value *>(call->args())));
    }
  }
}

void expand_signs_and_rounding(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    IRBuilder<> builder(&instruction);
    Value *x = nullptr, *y = nullptr;
    if (match(&instruction, m_CopySign(m_Value(x), m_Value(y)))) {
      replace(instruction, copy_sign(builder, x, y));
    } else if (match(&instruction, m_Intrinsic<Intrinsic::round>(m_Value(x)))) {
      APFloat almost_half(x->getType()->getFltSemantics(), "0.5");
      almost_half.next(/*nextDown=*/true);
      Value *nudge = copy_sign(builder, ConstantFP::get(x->getType(), almost_half), x);
      replace(instruction,
              builder.CreateUnaryIntrinsic(Intrinsic::trunc, builder.CreateFAdd(x, nudge)));
    }
  }
}

void lower_reals(Function &entry) {
  // A driver also follows a value through memory, so any widening could be of any rounding.
  IRBuilder<> start(&entry.front(), entry.front().begin());
  Value *zero = any_of(instructions(entry), widens_half)
                    ? start.CreateTrunc(read_hidden_zero(start), start.getInt16Ty())
                    : nullptr;
  for (Instruction &instruction : make_early_inc_range(instructions(entry)))
    if (computes_with_narrow(instruction))
      replace(instruction, compute_in_float(instruction, zero));
  lower_half_pairs(entry, zero);
  expand_signs_and_rounding(entry);
  for (Instruction &instruction : make_early_inc_range(instructions(entry)))
    if (Value *result = replacement(instruction))
      replace(instruction, result);
}

} // namespace tandem::compiler::vulkan
