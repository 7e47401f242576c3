#include "compiler/target/cpu/lane_layout.hpp"

#include "compiler/builtins.hpp"
#include "compiler/target/cpu/item_function.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace tandem::compiler::cpu {
namespace {

using namespace llvm;

struct ids {
  std::array<Value *, 3> local;
  std::array<Value *, 3> global;
};

// Exact for any group. A true division would be tested for lanes that share a row, in vain.
Value *divide_small(IRBuilder<> &builder, Value *dividend, Value *divisor) {
  Type *real = builder.getFloatTy();
  Value *middle =
      builder.CreateFAdd(builder.CreateSIToFP(dividend, real), ConstantFP::get(real, 0.5));
  Value *factor = builder.CreateFDiv(ConstantFP::get(real, 1), builder.CreateSIToFP(divisor, real));
  return builder.CreateFPToSI(builder.CreateFMul(middle, factor), dividend->getType());
}

ids along_a_row(IRBuilder<> &builder) {
  ids own{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    own.local[axis] = call_query(builder, builtin::local_id, axis);
    own.global[axis] = call_query(builder, builtin::global_id, axis);
  }
  Value *lane = call_query(builder, builtin::lane);
  own.local[0] = builder.CreateAdd(own.local[0], lane, "", /*HasNUW=*/true, /*HasNSW=*/true);
  own.global[0] =
      builder.CreateNUWAdd(own.global[0], builder.CreateZExt(lane, builder.getInt64Ty()));
  return own;
}

ids across_rows(IRBuilder<> &builder, const kernel &k) {
  Value *first = call_query(builder, builtin::local_id, 0);
  Value *rest = builder.CreateAdd(first, call_query(builder, builtin::lane));
  ids own{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    Value *size = call_query(builder, builtin::local_size, axis);
    own.local[axis] = rest;
    if (axis + 1 < k.dimensions) {
      rest = divide_small(builder, rest, size);
      own.local[axis] = builder.CreateSub(own.local[axis], builder.CreateMul(rest, size));
    } else {
      rest = builder.getInt32(0);
    }
    Value *group = call_query(builder, builtin::group_id, axis);
    Value *start = builder.CreateMul(group, builder.CreateZExt(size, group->getType()));
    own.global[axis] =
        builder.CreateAdd(start, builder.CreateZExt(own.local[axis], group->getType()));
  }
  return own;
}

// The last groups of a plain range may reach past it on any axis.
void leave_if_outside(IRBuilder<> &builder, const kernel &k, const ids &own) {
  Value *outside = builder.getFalse();
  for (unsigned axis = 0; axis < k.dimensions; ++axis)
    outside = builder.CreateOr(
        builder.CreateICmpUGE(own.global[axis], call_query(builder, builtin::global_size, axis)),
        outside);
  Instruction *end =
      SplitBlockAndInsertIfThen(outside, builder.GetInsertPoint(), /*Unreachable=*/true);
  IRBuilder<>(end).CreateRet(ConstantInt::getSigned(builder.getInt32Ty(), kernel_end));
  end->eraseFromParent();
}

} // namespace

void lay_out_lanes(Function &item, const kernel &k, lane_layout layout) {
  const auto calls = builtin_calls(item);
  BasicBlock &entry = item.getEntryBlock();
  IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
  const ids own = layout.packs_rows ? across_rows(builder, k) : along_a_row(builder);
  if (layout.packs_rows && k.form == TANDEM_FORM_RANGE)
    leave_if_outside(builder, k, own);

  for (const auto [call, which] : calls) {
    if (which != builtin::local_id && which != builtin::global_id)
      continue;
    builder.SetInsertPoint(call);
    const auto &answers = which == builtin::local_id ? own.local : own.global;
    call->replaceAllUsesWith(
        select_axis(builder, call->getArgOperand(0), [&](unsigned axis) { return answers[axis]; }));
    call->eraseFromParent();
  }
}

} // namespace tandem::compiler::cpu
