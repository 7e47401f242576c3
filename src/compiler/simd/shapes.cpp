#include "compiler/simd/shapes.hpp"

#include "compiler/builtins.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/IntrinsicInst.h>

namespace tandem::compiler::simd {
namespace {

using namespace llvm;

constexpr shape uniform{};
constexpr shape varying{shape::form::varying};

shape either(shape a, shape b) {
  if (a.is_varying() || b.is_varying() || a.stride != b.stride)
    return varying;
  return {std::max(a.kind, b.kind), a.stride};
}

// Zero if the type cannot have a stride.
unsigned stride_bits(const Value &value) {
  const Type *type = value.getType();
  if (type->isPointerTy())
    return 64;
  return type->isIntegerTy() && type->getIntegerBitWidth() <= 64 ? type->getIntegerBitWidth() : 0;
}

// Strides wrap as their values do.
shape strided(const Value &value, uint64_t stride) {
  return {shape::form::strided, SignExtend64(stride, stride_bits(value))};
}

shape likely(int64_t stride) { return {shape::form::likely, stride}; }

bool acts_for_each_lane(const Instruction &instruction) {
  if (const auto which = called_builtin(instruction))
    return which == builtin::lane || which == builtin::atomic || which == builtin::compare_exchange;
  if (isa<FenceInst, LifetimeIntrinsic>(instruction))
    return false;
  if (isa<LoadInst, StoreInst, MemIntrinsic>(instruction))
    return instruction.isAtomic() || instruction.isVolatile();
  return instruction.mayWriteToMemory();
}

} // namespace

shapes::shapes(control_plan &control, unsigned lanes) : m_lanes(lanes) {
  // Shapes start as hopeful as can be, and only get worse.
  for (bool changed = true; changed;) {
    changed = false;
    for (const BasicBlock *block : control.order()) {
      for (const Instruction &instruction : *block) {
        if (instruction.getType()->isVoidTy())
          continue;
        const shape inferred = infer(instruction, control);
        const auto [known, is_new] = m_shapes.try_emplace(&instruction, inferred);
        const shape before = std::exchange(known->second, either(known->second, inferred));
        changed |= is_new || known->second != before;
      }
    }
    control.settle([this](const BasicBlock &block) { return splits(block); });
  }
}

bool shapes::splits(const BasicBlock &block) const {
  const Instruction *exit = block.getTerminator();
  return exit->getNumSuccessors() > 1 && !of(*exit->getOperand(0)).is_uniform();
}

bool shapes::runs_once(const Instruction &instruction) const {
  return !acts_for_each_lane(instruction) && called_builtin(instruction) != builtin::ballot &&
         called_builtin(instruction) != builtin::shuffle &&
         called_builtin(instruction) != builtin::shuffle_xor && of(instruction).is_uniform() &&
         all_of(instruction.operand_values(),
                [&](const Value *operand) { return of(*operand).is_uniform(); });
}

shape shapes::infer(const Instruction &instruction, const control_plan &control) const {
  if (const auto *phi = dyn_cast<PHINode>(&instruction)) {
    if (control.merges(*phi->getParent()))
      return varying;
    std::optional<shape> common;
    for (const Value *incoming : phi->incoming_values())
      if (!isa<UndefValue>(incoming) &&
          (!isa<Instruction>(incoming) || m_shapes.contains(incoming)))
        common = either(common.value_or(of(*incoming)), of(*incoming));
    return common.value_or(uniform);
  }
  if (const auto *call = dyn_cast<CallInst>(&instruction))
    return infer_call(*call);

  shape::form worst = shape::form::strided;
  for (const Value *operand : instruction.operand_values())
    worst = std::max(worst, of(*operand).kind);
  const bool has_no_stride = all_of(instruction.operand_values(),
                                    [&](const Value *operand) { return of(*operand).stride == 0; });
  if (worst == shape::form::varying || acts_for_each_lane(instruction))
    return varying;
  if (worst == shape::form::strided && has_no_stride)
    return uniform;
  if (stride_bits(instruction) == 0)
    return varying;
  if (has_no_stride && !instruction.isIntDivRem() && !instruction.mayReadFromMemory())
    return likely(0);
  shape result = infer_arithmetic(instruction);
  result.kind = std::max(result.kind, worst);
  return result;
}

shape shapes::infer_call(const CallInst &call) const {
  const auto which = called_builtin(call);
  const auto is_uniform = [&](const Value *argument) { return of(*argument).is_uniform(); };
  if (which == builtin::lane)
    return strided(call, 1);
  if (which == builtin::ballot || (which == builtin::shuffle && is_uniform(call.getArgOperand(1))))
    return uniform;
  return all_of(call.args(), is_uniform) && !acts_for_each_lane(call) ? uniform : varying;
}

shape shapes::infer_address(const GetElementPtrInst &address) const {
  SmallMapVector<Value *, APInt, 4> scales;
  APInt constant(64, 0);
  if (!address.collectOffset(address.getDataLayout(), 64, scales, constant))
    return varying;
  uint64_t stride = of(*address.getPointerOperand()).stride;
  for (const auto &[index, scale] : scales) {
    if (of(*index).stride != 0 && stride_bits(*index) != 64)
      return varying;
    stride += of(*index).stride * scale.getZExtValue();
  }
  return strided(address, stride);
}

// Supposes that the operands are strided.
shape shapes::infer_arithmetic(const Instruction &instruction) const {
  const auto stride = [&](unsigned index) -> uint64_t {
    return of(*instruction.getOperand(index)).stride;
  };
  const auto *constant =
      instruction.isBinaryOp() ? dyn_cast<ConstantInt>(instruction.getOperand(1)) : nullptr;
  switch (instruction.getOpcode()) {
  case Instruction::Or:
    if (!cast<PossiblyDisjointInst>(instruction).isDisjoint())
      return varying;
    [[fallthrough]];
  case Instruction::Add:
    return strided(instruction, stride(0) + stride(1));
  case Instruction::Sub:
    return strided(instruction, stride(0) - stride(1));
  case Instruction::Mul:
    return constant ? strided(instruction, stride(0) * constant->getZExtValue()) : varying;
  case Instruction::Shl:
    return constant ? strided(instruction, stride(0) << constant->getZExtValue() % 64) : varying;
  case Instruction::GetElementPtr:
    return infer_address(cast<GetElementPtrInst>(instruction));
  case Instruction::IntToPtr:
    return stride_bits(*instruction.getOperand(0)) == 64 ? strided(instruction, stride(0))
                                                         : varying;
  case Instruction::Trunc:
  case Instruction::PtrToInt:
  case Instruction::Freeze:
    return strided(instruction, stride(0));
  case Instruction::Select:
    return stride(0) == 0 && stride(1) == stride(2) ? strided(instruction, stride(1)) : varying;
  default:
    return infer_piecewise(instruction);
  }
}

// Whether `value` has not wrapped around between lane 0 and any lane that may use it.
bool shapes::only_grows(const Value &value, unsigned depth) const {
  if (of(value).is_uniform() || called_builtin(value) == builtin::lane)
    return true;
  const auto *step = dyn_cast<OverflowingBinaryOperator>(&value);
  return depth > 0 && step && step->getOpcode() != Instruction::Sub && step->hasNoUnsignedWrap() &&
         of(value).is_strided() && of(value).stride > 0 &&
         all_of(step->operand_values(),
                [&](const Value *operand) { return only_grows(*operand, depth - 1); });
}

// Operations that keep a stride as long as all lanes fall into one piece of their domain.
shape shapes::infer_piecewise(const Instruction &instruction) const {
  if (!isa<ZExtInst, SExtInst, BinaryOperator>(instruction))
    return varying;
  const int64_t stride = of(*instruction.getOperand(0)).stride;
  const unsigned bits = stride_bits(*instruction.getOperand(0));
  const auto fits = [&](unsigned low_bits) {
    return AbsoluteValue(stride) <= (uint64_t{1} << std::min(low_bits, 62U)) / m_lanes;
  };
  const auto skips = [&](unsigned low_bits) {
    return static_cast<unsigned>(countr_zero<uint64_t>(stride)) >= low_bits;
  };
  if (!fits(bits - 1))
    return varying;
  if (isa<ZExtInst>(instruction) && only_grows(*instruction.getOperand(0)))
    return strided(instruction, stride);
  if (instruction.isCast())
    return likely(stride);

  const auto *constant = dyn_cast<ConstantInt>(instruction.getOperand(1));
  if (instruction.isIntDivRem()) {
    if (!of(*instruction.getOperand(1)).is_uniform() || stride < 0 ||
        (constant && constant->getSExtValue() < stride * m_lanes))
      return varying;
    const unsigned opcode = instruction.getOpcode();
    return likely(opcode == Instruction::URem || opcode == Instruction::SRem ? stride : 0);
  }
  if (!constant)
    return varying;
  if (instruction.isShift() && constant->getZExtValue() < bits) {
    const unsigned distance = constant->getZExtValue();
    if (skips(distance))
      return likely(stride >> distance);
    return fits(distance) ? likely(0) : varying;
  }
  unsigned low = 0;
  unsigned length = 0;
  if (instruction.getOpcode() != Instruction::And ||
      !constant->getValue().isShiftedMask(low, length))
    return varying;
  if (skips(low) && fits(low + length))
    return likely(stride);
  return fits(low) ? likely(0) : varying;
}

} // namespace tandem::compiler::simd
