#include "compiler/simd/operations.hpp"

namespace tandem::compiler::simd {
namespace {

using namespace llvm;

bool is_signed_division(const Instruction &division) {
  return division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem;
}

bool is_remainder(const Instruction &division) {
  return division.getOpcode() == Instruction::URem || division.getOpcode() == Instruction::SRem;
}

vectors divide(const widening &work, Instruction &division) {
  lane_builder &builder = work.builder;
  const auto *constant = dyn_cast<ConstantInt>(division.getOperand(1));
  const bool cannot_trap = constant && !constant->isZero() && !constant->isMinusOne();
  if (!cannot_trap && division.getType()->getIntegerBitWidth() > 32)
    return work.lane_by_lane(division);
  Value *dividend = builder.vector(division.getOperand(0));
  Value *divisor = builder.vector(division.getOperand(1));
  if (cannot_trap)
    return {builder.CreateBinOp(cast<BinaryOperator>(division).getOpcode(), dividend, divisor)};

  // Vector units divide no integers, but a double holds these and their quotient exactly enough.
  const bool is_signed = is_signed_division(division);
  const auto real = [&](Value *integers) {
    return builder.CreateCast(is_signed ? Instruction::SIToFP : Instruction::UIToFP, integers,
                              builder.vector_of(builder.getDoubleTy()));
  };
  Value *real_dividend = real(dividend);
  Value *quotient =
      builder.CreateCast(is_signed ? Instruction::FPToSI : Instruction::FPToUI,
                         builder.CreateFDiv(real_dividend, real(divisor)), dividend->getType());
  return {is_remainder(division) ? builder.CreateSub(dividend, builder.CreateMul(quotient, divisor))
                                 : quotient};
}

// Between a short vector and a scalar, or two short vectors. The first element is the lowest.
vectors reinterpret(lane_builder &builder, Instruction &conversion) {
  Type *whole =
      builder.vector_of(builder.getIntNTy(conversion.getType()->getPrimitiveSizeInBits()));
  const auto integers_like = [&](Type *type) {
    return builder.vector_of(builder.getIntNTy(type->getScalarSizeInBits()));
  };
  Value *bits = Constant::getNullValue(whole);
  for (const auto [index, part] : enumerate(builder.all(conversion.getOperand(0)))) {
    Value *own = builder.CreateBitCast(part, integers_like(part->getType()));
    own = builder.CreateShl(builder.CreateZExt(own, whole),
                            index * part->getType()->getScalarSizeInBits());
    // An element that was never set must not spoil the others.
    bits = builder.CreateOr(builder.CreateFreeze(own), bits);
  }
  vectors parts;
  for (const auto [index, type] : enumerate(scalars_in(conversion.getType()))) {
    Value *own = builder.CreateLShr(bits, index * type->getScalarSizeInBits());
    parts.push_back(builder.CreateBitCast(builder.CreateTrunc(own, integers_like(type)),
                                          builder.vector_of(type)));
  }
  return parts;
}

size_t first_scalar_of_member(Type *aggregate, ArrayRef<unsigned> path) {
  size_t before = 0;
  for (const unsigned index : path) {
    for (const unsigned earlier : seq(index))
      before += scalars_in(ExtractValueInst::getIndexedType(aggregate, earlier)).size();
    aggregate = ExtractValueInst::getIndexedType(aggregate, index);
  }
  return before;
}

// Where in its first operand an extraction or insertion takes place, if that is known.
std::optional<size_t> member_place(const Instruction &instruction) {
  Type *whole = instruction.getOperand(0)->getType();
  if (const auto *extraction = dyn_cast<ExtractValueInst>(&instruction))
    return first_scalar_of_member(whole, extraction->getIndices());
  if (const auto *insertion = dyn_cast<InsertValueInst>(&instruction))
    return first_scalar_of_member(whole, insertion->getIndices());
  const auto *index = dyn_cast<ConstantInt>(*std::prev(instruction.op_end()));
  if (isa<ExtractElementInst, InsertElementInst>(instruction) && index &&
      index->getZExtValue() < scalars_in(whole).size())
    return index->getZExtValue();
  return std::nullopt;
}

// For instructions on aggregates and short vectors.
vectors rearrange(const widening &work, Instruction &instruction) {
  lane_builder &builder = work.builder;
  if (isa<BitCastInst>(instruction) && instruction.getDataLayout().isLittleEndian())
    return reinterpret(builder, instruction);
  const std::optional<size_t> place = member_place(instruction);
  if (!place)
    return work.lane_by_lane(instruction);
  vectors whole = builder.all(instruction.getOperand(0));
  if (isa<ExtractValueInst, ExtractElementInst>(instruction))
    return vectors(ArrayRef(whole).slice(*place, scalars_in(instruction.getType()).size()));
  copy(builder.all(instruction.getOperand(1)), whole.begin() + *place);
  return whole;
}

vectors compute_all(const widening &work, Instruction &instruction) {
  lane_builder &builder = work.builder;
  const auto is_compound = [](const Value *value) {
    return value->getType()->isVectorTy() || value->getType()->isAggregateType();
  };
  if (is_compound(&instruction) || any_of(instruction.operand_values(), is_compound))
    return rearrange(work, instruction);
  if (instruction.isIntDivRem())
    return divide(work, instruction);
  if (instruction.getOpcode() == Instruction::FRem ||
      !isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst,
           GetElementPtrInst>(instruction))
    return work.lane_by_lane(instruction);

  Instruction *wide = instruction.clone();
  wide->dropUnknownNonDebugMetadata();
  for (Use &operand : wide->operands()) {
    const bool may_stay_scalar =
        isa<GetElementPtrInst>(wide) || (isa<SelectInst>(wide) && operand.getOperandNo() == 0);
    operand.set(may_stay_scalar && builder.shapes.of(*operand).is_uniform()
                    ? builder.first(operand)
                    : builder.vector(operand));
  }
  wide->mutateType(builder.vector_of(instruction.getType()));
  return {builder.Insert(wide)};
}

// Lane 0 may not be running, so no promise of the instruction need hold for these operands.
Value *apply(lane_builder &builder, const Instruction &instruction, ArrayRef<Value *> operands) {
  if (const auto *sum = dyn_cast<PossiblyDisjointInst>(&instruction); sum && sum->isDisjoint())
    return builder.CreateAdd(operands[0], operands[1]);
  if (const auto *binary = dyn_cast<BinaryOperator>(&instruction))
    return builder.CreateBinOp(binary->getOpcode(), operands[0], operands[1]);
  if (const auto *conversion = dyn_cast<CastInst>(&instruction))
    return builder.CreateCast(conversion->getOpcode(), operands[0], conversion->getType());
  Instruction *copy = instruction.clone();
  copy->dropPoisonGeneratingAnnotations();
  for (const auto [index, operand] : enumerate(operands))
    copy->setOperand(index, operand);
  return builder.Insert(copy);
}

Value *both(lane_builder &builder, Value *one, Value *other) {
  if (one == builder.getTrue() || other == builder.getTrue())
    return one == builder.getTrue() ? other : one;
  return builder.CreateLogicalAnd(one, other);
}

// Lanes that share a quotient need only one division. That is how most kernels find their row.
wide_value divide_once(const widening &work, Instruction &division) {
  lane_builder &builder = work.builder;
  Value *dividend = builder.first(division.getOperand(0));
  Value *divisor = builder.first(division.getOperand(1));
  Value *span = builder.span_of(*division.getOperand(0));
  Value *remainder = builder.CreateURem(dividend, divisor);
  Value *signs = builder.CreateOr({dividend, divisor, builder.CreateAdd(dividend, span)});
  Value *is_positive = builder.CreateIsNotNeg(signs);
  Value *stays_below = builder.CreateICmpULT(builder.CreateAdd(remainder, span), divisor);

  wide_value result;
  result.first = is_remainder(division) ? remainder : builder.CreateUDiv(dividend, divisor);
  result.holds = both(builder, builder.holds(division.getOperand(0)),
                      builder.CreateFreeze(builder.CreateAnd(is_positive, stays_below)));
  result.all = builder.choose(
      result.holds,
      [&] { return vectors{builder.sequence(result.first, builder.shapes.of(division).stride)}; },
      [&] {
        return divide({builder, work.processor, [](const Instruction &, StringRef) {}}, division);
      });
  return result;
}

wide_value follow_stride(const widening &work, Instruction &instruction) {
  lane_builder &builder = work.builder;
  SmallVector<Value *> operands;
  wide_value result{.holds = builder.getTrue(), .all = {}};
  for (Value *operand : instruction.operand_values()) {
    operands.push_back(builder.first(operand));
    result.holds = both(builder, result.holds, builder.holds(operand));
  }
  result.first = apply(builder, instruction, operands);
  if (builder.shapes.of(instruction).is_strided())
    return result;

  // All lanes fall into one piece if the last lies as far from the first as it should.
  Value *input = instruction.getOperand(0);
  if (builder.shapes.of(*input).stride != 0 &&
      is_contained({+Instruction::ZExt, +Instruction::SExt, +Instruction::LShr, +Instruction::AShr,
                    +Instruction::And},
                   instruction.getOpcode())) {
    operands[0] = builder.CreateAdd(operands[0], builder.span_of(*input));
    Value *distance = builder.CreateSub(apply(builder, instruction, operands), result.first);
    Value *is_right = builder.CreateICmpEQ(distance, builder.span_of(instruction));
    result.holds = both(builder, result.holds,
                        isa<ConstantInt>(is_right) ? is_right : builder.CreateFreeze(is_right));
  }
  result.all = compute_all(work, instruction);
  return result;
}

wide_value run_once(lane_builder &builder, const Instruction &instruction) {
  Instruction *copy = instruction.clone();
  for (Use &operand : copy->operands())
    operand.set(builder.first(operand));
  if (builder.may_be_idle)
    copy->dropUBImplyingAttrsAndMetadata();
  return {.first = builder.Insert(copy), .all = {}};
}

wide_value widen(const widening &work, Instruction &instruction) {
  const shapes &known = work.builder.shapes;
  if (known.runs_once(instruction))
    return run_once(work.builder, instruction);
  if (isa<LoadInst, StoreInst>(instruction))
    return {.all = widen_access(work, instruction)};
  if (auto *call = dyn_cast<CallInst>(&instruction))
    return widen_call(work, *call);
  if (known.of(instruction).is_varying())
    return {.all = compute_all(work, instruction)};
  return instruction.isIntDivRem() ? divide_once(work, instruction)
                                   : follow_stride(work, instruction);
}

} // namespace

void widen_instruction(const widening &work, Instruction &instruction) {
  work.builder.SetCurrentDebugLocation(instruction.getDebugLoc());
  work.builder.define(instruction, widen(work, instruction));
}

} // namespace tandem::compiler::simd
