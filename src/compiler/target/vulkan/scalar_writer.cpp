#include "compiler/target/vulkan/scalar_writer.hpp"

#include <llvm/IR/IntrinsicInst.h>

namespace tandem::compiler::vulkan {
namespace {

using namespace llvm;
using enum spv::Op;

template <class Result> using table = std::initializer_list<std::pair<unsigned, Result>>;

/// The zero of either enumeration stands for no instruction.
template <class Result> Result look_up(table<Result> rows, unsigned key) {
  const auto *const row = find_if(rows, [&](const auto &each) { return each.first == key; });
  return row == rows.end() ? Result{} : row->second;
}

const table<spv::Op> plain_instructions = {{Instruction::Add, OpIAdd},
                                           {Instruction::Sub, OpISub},
                                           {Instruction::Mul, OpIMul},
                                           {Instruction::UDiv, OpUDiv},
                                           {Instruction::SDiv, OpSDiv},
                                           {Instruction::URem, OpUMod},
                                           {Instruction::Shl, OpShiftLeftLogical},
                                           {Instruction::LShr, OpShiftRightLogical},
                                           {Instruction::AShr, OpShiftRightArithmetic},
                                           {Instruction::And, OpBitwiseAnd},
                                           {Instruction::Or, OpBitwiseOr},
                                           {Instruction::Xor, OpBitwiseXor},
                                           {Instruction::FNeg, OpFNegate},
                                           {Instruction::FAdd, OpFAdd},
                                           {Instruction::FSub, OpFSub},
                                           {Instruction::FMul, OpFMul},
                                           {Instruction::FDiv, OpFDiv},
                                           {Instruction::Trunc, OpUConvert},
                                           {Instruction::ZExt, OpUConvert},
                                           {Instruction::SExt, OpSConvert},
                                           {Instruction::PtrToInt, OpUConvert},
                                           {Instruction::PtrToAddr, OpUConvert},
                                           {Instruction::IntToPtr, OpUConvert},
                                           {Instruction::FPTrunc, OpFConvert},
                                           {Instruction::FPExt, OpFConvert},
                                           {Instruction::FPToUI, OpConvertFToU},
                                           {Instruction::FPToSI, OpConvertFToS},
                                           {Instruction::UIToFP, OpConvertUToF},
                                           {Instruction::SIToFP, OpConvertSToF},
                                           {Instruction::BitCast, OpBitcast},
                                           {Instruction::Select, OpSelect}};

const table<spv::Op> logical_instructions = {{Instruction::And, OpLogicalAnd},
                                             {Instruction::Or, OpLogicalOr},
                                             {Instruction::Xor, OpLogicalNotEqual},
                                             {Instruction::Select, OpSelect}};

const table<spv::Op> comparisons = {{CmpInst::ICMP_EQ, OpIEqual},
                                    {CmpInst::ICMP_NE, OpINotEqual},
                                    {CmpInst::ICMP_UGT, OpUGreaterThan},
                                    {CmpInst::ICMP_UGE, OpUGreaterThanEqual},
                                    {CmpInst::ICMP_ULT, OpULessThan},
                                    {CmpInst::ICMP_ULE, OpULessThanEqual},
                                    {CmpInst::ICMP_SGT, OpSGreaterThan},
                                    {CmpInst::ICMP_SGE, OpSGreaterThanEqual},
                                    {CmpInst::ICMP_SLT, OpSLessThan},
                                    {CmpInst::ICMP_SLE, OpSLessThanEqual},
                                    {CmpInst::FCMP_OEQ, OpFOrdEqual},
                                    {CmpInst::FCMP_ONE, OpFOrdNotEqual},
                                    {CmpInst::FCMP_OGT, OpFOrdGreaterThan},
                                    {CmpInst::FCMP_OGE, OpFOrdGreaterThanEqual},
                                    {CmpInst::FCMP_OLT, OpFOrdLessThan},
                                    {CmpInst::FCMP_OLE, OpFOrdLessThanEqual},
                                    {CmpInst::FCMP_UEQ, OpFUnordEqual},
                                    {CmpInst::FCMP_UNE, OpFUnordNotEqual},
                                    {CmpInst::FCMP_UGT, OpFUnordGreaterThan},
                                    {CmpInst::FCMP_UGE, OpFUnordGreaterThanEqual},
                                    {CmpInst::FCMP_ULT, OpFUnordLessThan},
                                    {CmpInst::FCMP_ULE, OpFUnordLessThanEqual}};

const table<GLSLstd450> intrinsics = {{Intrinsic::abs, GLSLstd450SAbs},
                                      {Intrinsic::smax, GLSLstd450SMax},
                                      {Intrinsic::smin, GLSLstd450SMin},
                                      {Intrinsic::umax, GLSLstd450UMax},
                                      {Intrinsic::umin, GLSLstd450UMin},
                                      {Intrinsic::fabs, GLSLstd450FAbs},
                                      {Intrinsic::ceil, GLSLstd450Ceil},
                                      {Intrinsic::floor, GLSLstd450Floor},
                                      {Intrinsic::trunc, GLSLstd450Trunc},
                                      {Intrinsic::rint, GLSLstd450RoundEven},
                                      {Intrinsic::nearbyint, GLSLstd450RoundEven},
                                      {Intrinsic::roundeven, GLSLstd450RoundEven},
                                      {Intrinsic::maxnum, GLSLstd450NMax},
                                      {Intrinsic::minnum, GLSLstd450NMin},
                                      {Intrinsic::fma, GLSLstd450Fma},
                                      {Intrinsic::fmuladd, GLSLstd450Fma},
                                      {Intrinsic::sqrt, GLSLstd450Sqrt}};

id write_comparison(module_writer &module, const CmpInst &comparison, id type, operands values) {
  const CmpInst::Predicate predicate = comparison.getPredicate();
  if (const spv::Op opcode = look_up(comparisons, predicate); opcode != OpNop)
    return module.compute(opcode, type, values);
  if (predicate == CmpInst::FCMP_TRUE || predicate == CmpInst::FCMP_FALSE)
    return module.constant(
        *ConstantInt::getBool(comparison.getType(), predicate == CmpInst::FCMP_TRUE));
  const id either = module.compute(
      OpLogicalOr, type,
      {module.compute(OpIsNan, type, values[0]), module.compute(OpIsNan, type, values[1])});
  return predicate == CmpInst::FCMP_UNO ? either : module.compute(OpLogicalNot, type, {either});
}

// A half exists only between these two instructions, so a driver can take it out.
id write_rounding_to_half(module_writer &module, id type, operands values) {
  module.require(spv::Capability::Float16);
  const id half = module.compute(OpFConvert, module.declare_type(OpTypeFloat, {16}), values);
  return module.compute(OpBitcast, type, {half});
}

// A shader's compiler may otherwise regroup sums and products as it likes.
bool must_stay_as_written(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return isa<FPMathOperator>(instruction) && !instruction.hasAllowReassoc() &&
         (call ? call->getIntrinsicID() == Intrinsic::fma : isa<BinaryOperator>(instruction));
}

id write_instruction(module_writer &module, const Instruction &instruction, operands values) {
  const id type = module.type(instruction.getType());
  if (const auto *comparison = dyn_cast<CmpInst>(&instruction))
    return write_comparison(module, *comparison, type, values);
  if (const auto *call = dyn_cast<IntrinsicInst>(&instruction)) {
    const GLSLstd450 function = look_up(intrinsics, call->getIntrinsicID());
    return function == GLSLstd450Bad
               ? 0
               : module.compute(function, type,
                                function == GLSLstd450SAbs ? values.take_front() : values);
  }
  if (const auto *part = dyn_cast<ExtractValueInst>(&instruction))
    return module.compute(OpCompositeExtract, type, {values[0], part->getIndices().front()});
  if (isa<CastInst, FreezeInst>(instruction) &&
      module.type(instruction.getOperand(0)->getType()) == type)
    return values[0].word;
  if (isa<FPTruncInst>(instruction) && instruction.getType()->isHalfTy())
    return write_rounding_to_half(module, type, values);
  const spv::Op opcode =
      look_up(instruction.getType()->isIntegerTy(1) ? logical_instructions : plain_instructions,
              instruction.getOpcode());
  return opcode == OpNop ? 0 : module.compute(opcode, type, values);
}

} // namespace

id write_half_pair(module_writer &module, spv::Op opcode, operands values) {
  module.require(spv::Capability::Float16);
  const auto pair_of = [&](uint32_t bits) {
    return module.declare_type(OpTypeVector, {module.declare_type(OpTypeFloat, {bits}), 2});
  };
  const id halves = pair_of(16), word = module.integer_type(32);
  if (opcode == OpFConvert) {
    const id floats = module.compute(OpCompositeConstruct, pair_of(32), values);
    return module.compute(OpBitcast, word, {module.compute(OpFConvert, halves, {floats})});
  }
  SmallVector<operand> pairs;
  for (const operand bits : values)
    pairs.push_back(module.compute(OpBitcast, halves, {bits}));
  return module.compute(OpBitcast, word, {module.compute(GLSLstd450Fma, halves, pairs)});
}

id write_scalar(module_writer &module, const Instruction &instruction, operands values) {
  const id result = write_instruction(module, instruction, values);
  if (result != 0 && must_stay_as_written(instruction))
    module.decorate(result, spv::Decoration::NoContraction);
  return result;
}

} // namespace tandem::compiler::vulkan
