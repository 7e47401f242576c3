#include "compiler/target/cpu/sub_group_parts.hpp"

#include "compiler/builtins.hpp"
#include "compiler/outline/report_error.hpp"
#include "compiler/simd/control_plan.hpp"
#include "compiler/simd/prepare.hpp"
#include "compiler/target/cpu/item_function.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>

namespace tandem::compiler::cpu {
namespace {

using namespace llvm;

// The mask of a lane that waits for whoever may still come. It goes on when no other lane can, if
// its cut is the earliest.
constexpr uint64_t latecomers = 0;

// Null if the call waits for no lane.
Value *awaited_lanes(CallInst &call, builtin which) {
  IntegerType *type = Type::getInt64Ty(call.getContext());
  if (Value *named = member_mask(call))
    return named;
  if (which == builtin::converged_lanes)
    return ConstantInt::get(type, latecomers);
  return is_collective(which) && which != builtin::group_barrier ? Constant::getAllOnesValue(type)
                                                                 : nullptr;
}

// Makes the earliest cut that of the lanes that lag: cuts get the order in which a vector would
// reach them, and no lane starts a loop's next round ahead of the others.
void order_cuts(Function &item) {
  simd::normalise_control(item);
  const simd::control_plan control(item);
  for (BasicBlock *block : control.order())
    if (block != &item.back())
      block->moveAfter(&item.back());

  const DominatorTree dominators(item);
  const LoopInfo loops(dominators);
  SetVector<BasicBlock *> latches;
  for (const CallInst *call : calls_to(item, builtin::converged_lanes))
    for (Loop *loop = loops.getLoopFor(call->getParent()); loop; loop = loop->getParentLoop())
      latches.insert(loop->getLoopLatch());
  for (BasicBlock *latch : latches) {
    IRBuilder<> builder(latch->getTerminator());
    call_collective(builder, builtin::barrier_among, builder.getVoidTy(),
                    builder.getInt64(latecomers));
  }
}

// The flow of control cannot tell the way to a `break` from what follows the loop, but lines can.
bool is_written_in(const CallInst &call, const Loop &loop) {
  const Loop::LocRange range = loop.getLocRange();
  if (!range)
    return false;
  const DILocation *first = range.getStart(), *last = range.getEnd();
  const auto place = [](const DILocation *of) { return std::pair(of->getLine(), of->getColumn()); };
  const DILocation *at = call.getDebugLoc();
  while (at && at->getInlinedAt() != first->getInlinedAt())
    at = at->getInlinedAt();
  if (!at)
    return false;
  // All that a macro expands to has one place.
  if (place(at) == place(first) || place(at) == place(last))
    report_error(call, "one macro holds both a loop and this tangle_group, which may be on the way "
                       "out of the loop or after it; make the macro a function");
  return place(first) < place(at) && place(at) < place(last);
}

} // namespace

void keep_tangles_in_their_rounds(Function &item) {
  const auto calls = calls_to(item, builtin::converged_lanes);
  if (calls.empty())
    return;
  const DominatorTree dominators(item);
  const LoopInfo loops(dominators);
  SmallVector<std::pair<CallInst *, BasicBlock *>> back_edges;
  for (CallInst *call : calls)
    for (const Loop *loop : loops.getLoopsInPreorder())
      if (!loop->contains(call) && dominators.dominates(loop->getHeader(), call->getParent()) &&
          is_written_in(*call, *loop))
        back_edges.emplace_back(call, loop->getHeader());

  // No lane takes these edges, as each is in its own tangle.
  for (const auto [call, header] : back_edges) {
    BasicBlock *own = call->getParent();
    BasicBlock *rest = own->splitBasicBlock(call->getNextNode());
    own->getTerminator()->eraseFromParent();
    IRBuilder<> builder(own);
    builder.CreateCondBr(builder.CreateIsNull(call), header, rest);
    for (PHINode &phi : header->phis())
      phi.addIncoming(&phi, own);
  }
}

bool has_sub_group_parts(Function &item) {
  return calls_any(item,
                   {builtin::barrier_among, builtin::shuffle_among, builtin::converged_lanes});
}

void drop_member_masks(Function &item) {
  for (const auto [call, which] : builtin_calls(item)) {
    IRBuilder<> builder(call);
    Type *type = call->getType();
    if (which == builtin::barrier_among)
      call_collective(builder, builtin::sub_group_barrier, type);
    else if (which == builtin::shuffle_among)
      call->replaceAllUsesWith(call_collective(builder, builtin::shuffle, type,
                                               {call->getArgOperand(0), call->getArgOperand(1)}));
    else if (which == builtin::converged_lanes)
      call->replaceAllUsesWith(
          call_collective(builder, builtin::ballot, type, builder.getInt32(1)));
    else
      continue;
    call->eraseFromParent();
  }
}

void post_member_masks(Function &item, uint32_t width) {
  if (calls_any(item, {builtin::converged_lanes}))
    order_cuts(item);
  for (const auto [call, which] : builtin_calls(item)) {
    Value *mask = awaited_lanes(*call, which);
    if (!mask)
      continue;
    IRBuilder<> builder(call);
    Value *place = lane_address(builder, context_field::sent, exchange_masks_offset(width),
                                call_query(builder, builtin::lane));
    builder.CreateStore(builder.CreateTrunc(mask, builder.getInt32Ty()), place);
  }
  drop_member_masks(item);
}

Value *lanes_to_release(IRBuilder<> &builder, Value *cuts, Value *masks,
                        Value *first_sub_group_cut) {
  const unsigned width = cast<FixedVectorType>(cuts->getType())->getNumElements();
  const auto splat = [&](Value *value) { return builder.CreateVectorSplat(width, value); };
  const auto bits_of = [&](Value *lanes) {
    return builder.CreateZExt(builder.CreateBitCast(lanes, builder.getIntNTy(width)),
                              builder.getInt32Ty());
  };
  Value *ended = splat(ConstantInt::getSigned(builder.getInt32Ty(), kernel_end));
  Value *waits = builder.CreateICmpSGE(cuts, splat(first_sub_group_cut));

  Value *missing = builder.CreateAnd(masks, splat(bits_of(builder.CreateICmpNE(cuts, ended))));
  Value *arrived = PoisonValue::get(masks->getType());
  for (const unsigned lane : seq(width)) {
    Value *agrees = builder.CreateICmpEQ(masks, splat(builder.CreateExtractElement(masks, lane)));
    arrived = builder.CreateInsertElement(arrived, bits_of(builder.CreateAnd(agrees, waits)), lane);
  }
  missing = builder.CreateAnd(missing, builder.CreateNot(arrived));
  Value *knows_whom = builder.CreateICmpNE(masks, splat(builder.getInt32(latecomers)));
  Value *complete = builder.CreateAnd({waits, knows_whom, builder.CreateIsNull(missing)});

  // This also keeps a kernel whose members never come from hanging.
  Value *earliest = builder.CreateIntMinReduce(builder.CreateSelect(waits, cuts, ended));
  return builder.CreateSelect(builder.CreateOrReduce(complete), complete,
                              builder.CreateICmpEQ(cuts, splat(earliest)));
}

} // namespace tandem::compiler::cpu
