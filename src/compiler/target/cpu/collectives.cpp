#include "compiler/target/cpu/collectives.hpp"

#include "compiler/builtins.hpp"
#include "compiler/target/cpu/item_function.hpp"
#include "compiler/target/cpu/sub_group_parts.hpp"
#include "compiler/target/cpu/tuning.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>

namespace tandem::compiler::cpu {
namespace {

using namespace llvm;

Value *vote_bit(IRBuilder<> &builder, CallInst &ballot) {
  return builder.CreateZExt(builder.CreateIsNotNull(ballot.getArgOperand(0)), ballot.getType());
}

// Null if the call is not about sub-groups, or has no result.
Value *result_for_one_lane(CallInst &call, builtin which) {
  IRBuilder<> builder(&call);
  switch (which) {
  case builtin::lane:
    return builder.getInt32(0);
  case builtin::shuffle:
  case builtin::shuffle_xor:
    return call.getArgOperand(0);
  case builtin::ballot:
    return vote_bit(builder, call);
  default:
    return nullptr;
  }
}

void meet(IRBuilder<> &builder) {
  call_collective(builder, builtin::sub_group_barrier, builder.getVoidTy());
}

Value *own_lane(IRBuilder<> &builder, uint32_t width) {
  return builder.CreateAnd(read_context(builder, context_field::item), width - 1);
}

Value *lower_shuffle(CallInst &call, builtin which, uint32_t width) {
  IRBuilder<> builder(&call);
  builder.CreateStore(
      call.getArgOperand(0),
      lane_address(builder, context_field::sent, exchange_values_offset, own_lane(builder, width)));
  meet(builder);
  Value *source = builder.CreateZExt(call.getArgOperand(1), builder.getInt64Ty());
  if (which == builtin::shuffle_xor)
    source = builder.CreateXor(source, own_lane(builder, width));
  source = builder.CreateAnd(source, width - 1);
  return builder.CreateLoad(call.getType(), lane_address(builder, context_field::received,
                                                         exchange_values_offset, source));
}

Value *lower_ballot(CallInst &call, uint32_t width) {
  IRBuilder<> builder(&call);
  Value *votes = read_context(builder, context_field::sent);
  Value *bit = vote_bit(builder, call);
  Value *own = builder.CreateShl(bit, own_lane(builder, width));
  builder.CreateStore(builder.CreateOr(builder.CreateLoad(call.getType(), votes), own), votes);
  meet(builder);
  return builder.CreateLoad(call.getType(), read_context(builder, context_field::received));
}

} // namespace

bool fold_sub_group_width(Function &item, uint32_t width) {
  if (width == 1)
    drop_member_masks(item);
  bool changed = false;
  for (const auto [call, which] : builtin_calls(item)) {
    Value *result = width == 1 ? result_for_one_lane(*call, which) : nullptr;
    if (which == builtin::sub_group_width)
      result = ConstantInt::get(call->getType(), width);
    if (result)
      call->replaceAllUsesWith(result);
    if (result || (width == 1 && which == builtin::sub_group_barrier)) {
      call->eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

bool sees_sub_groups(Function &item) {
  return calls_any(item, {builtin::sub_group_width, builtin::lane, builtin::sub_group_id,
                          builtin::sub_group_barrier, builtin::shuffle, builtin::shuffle_xor,
                          builtin::ballot}) ||
         has_sub_group_parts(item);
}

bool keep_volatile_accesses_in_step(Function &item) {
  // A barrier that only some lanes reach would put them out of step for their next shuffle.
  if (sees_sub_groups(item))
    return false;
  bool changed = false;
  for (Instruction &access : instructions(item)) {
    const Value *pointer = getLoadStorePointerOperand(&access);
    if (pointer && access.isVolatile() && is_local_memory(*pointer)) {
      IRBuilder<> builder(&access);
      meet(builder);
      changed = true;
    }
  }
  return changed;
}

void start_rounds_in_step(Function &item) {
  if (!calls_any(item, {builtin::sub_group_barrier}) || has_sub_group_parts(item))
    return;
  const DominatorTree before(item);
  const PostDominatorTree after(item);
  const LoopInfo loops(before);
  SetVector<BasicBlock *> starts;
  for (CallInst *barrier : calls_to(item, builtin::sub_group_barrier)) {
    BasicBlock *const own = barrier->getParent();
    const Loop *loop = loops.getLoopFor(own);
    SmallVector<BasicBlock *> latches;
    if (loop)
      loop->getLoopLatches(latches);
    if (!loop || !all_of(latches, [&](BasicBlock *each) { return before.dominates(own, each); }))
      continue;
    // A lane passes each of these blocks exactly as often as the barrier, so none falls out of
    // step.
    BasicBlock *start = own;
    for (const DomTreeNode *up = before[own]->getIDom();
         loops.getLoopFor(up->getBlock()) == loop && after.dominates(own, up->getBlock());
         up = up->getIDom())
      start = up->getBlock();
    starts.insert(start);
  }
  for (BasicBlock *start : starts) {
    IRBuilder<> builder(start, start->getFirstInsertionPt());
    meet(builder);
  }
}

bool has_exchanges(Function &item) {
  return any_of(make_second_range(builtin_calls(item)), [](builtin which) {
    return is_collective(which) && which != builtin::group_barrier;
  });
}

void lower_exchanges(Function &item, uint32_t width) {
  for (const auto [call, which] : builtin_calls(item)) {
    if (which != builtin::shuffle && which != builtin::shuffle_xor && which != builtin::ballot)
      continue;
    call->replaceAllUsesWith(which == builtin::ballot ? lower_ballot(*call, width)
                                                      : lower_shuffle(*call, which, width));
    call->eraseFromParent();
  }
}

} // namespace tandem::compiler::cpu
