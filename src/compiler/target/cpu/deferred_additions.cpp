#include "compiler/target/cpu/deferred_additions.hpp"

#include "compiler/builtins.hpp"
#include "compiler/target/cpu/item_function.hpp"
#include "compiler/target/cpu/live_state.hpp"

#include <tandem/abi/builtins.h>

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace tandem::compiler::cpu {
namespace {

using namespace llvm;

constexpr StringLiteral deferred_mark = "tandem.deferred";

bool is_blind_addition(const Instruction &instruction) {
  const auto is = [&](unsigned index, uint64_t wanted) {
    const auto *constant = dyn_cast<ConstantInt>(instruction.getOperand(index));
    return constant && constant->getZExtValue() == wanted;
  };
  return called_builtin(instruction) == builtin::atomic && instruction.use_empty() &&
         is(0, TANDEM_ATOMIC_ADD) && (is(1, TANDEM_ATOMIC_I32) || is(1, TANDEM_ATOMIC_U32)) &&
         is(4, TANDEM_ORDER_RELAXED);
}

bool may_await_an_addition(const Instruction &instruction) {
  const auto which = called_builtin(instruction);
  return instruction.isAtomic() || instruction.isVolatile() || which == builtin::compare_exchange ||
         (which == builtin::atomic && !instruction.use_empty());
}

bool may_notice_a_delay(const Instruction &instruction) {
  const auto *load = dyn_cast<LoadInst>(&instruction);
  return instruction.mayReadOrWriteMemory() && !is_blind_addition(instruction) &&
         !isa<LifetimeIntrinsic, AssumeInst, NoAliasScopeDeclInst>(instruction) &&
         !(load && reads_kernel_object(*load));
}

bool outlasts_the_group(const Value &address) {
  const auto *captured = dyn_cast<LoadInst>(getUnderlyingObject(&address, /*MaxLookup=*/0));
  return captured && reads_kernel_object(*captured);
}

bool comes_last(CallInst &addition) {
  BasicBlock *own = addition.getParent();
  return none_of(make_range(addition.getIterator(), own->end()), may_notice_a_delay) &&
         all_of(successors(own), [](BasicBlock *next) {
           return none_of(depth_first(next),
                          [](BasicBlock *block) { return any_of(*block, may_notice_a_delay); });
         });
}

Value *sum_in(IRBuilder<> &builder, Value *slot) {
  return builder.CreateConstInBoundsGEP1_64(builder.getPtrTy(), slot, 1);
}

void defer(CallInst &addition) {
  IRBuilder<> builder(&addition);
  Type *word = builder.getInt32Ty();
  Value *address = addition.getArgOperand(2);
  Value *number = builder.CreateLShr(builder.CreatePtrToInt(address, builder.getInt64Ty()), 2);
  Value *slot = builder.CreateInBoundsGEP(ArrayType::get(builder.getInt8Ty(), addition_slot_bytes),
                                          read_context(builder, context_field::additions),
                                          builder.CreateAnd(number, addition_slots - 1));
  Value *is_taken = builder.CreateICmpNE(builder.CreateLoad(builder.getPtrTy(), slot), address);
  Instruction *end = SplitBlockAndInsertIfThen(is_taken, &addition, /*Unreachable=*/false);
  builder.SetInsertPoint(end);
  settle_addition(builder, slot);
  builder.SetInsertPoint(end);
  builder.CreateStore(address, slot);
  builder.CreateStore(builder.getInt32(0), sum_in(builder, slot));

  builder.SetInsertPoint(&addition);
  Value *sum = sum_in(builder, slot);
  builder.CreateStore(builder.CreateAdd(builder.CreateLoad(word, sum),
                                        builder.CreateTrunc(addition.getArgOperand(3), word)),
                      sum);
  addition.eraseFromParent();
}

} // namespace

void mark_deferrable_additions(Function &item) {
  if (any_of(instructions(item), may_await_an_addition))
    return;
  for (const auto [call, which] : builtin_calls(item))
    if (is_blind_addition(*call) && outlasts_the_group(*call->getArgOperand(2)) &&
        comes_last(*call))
      call->addFnAttr(Attribute::get(item.getContext(), deferred_mark));
}

bool defer_additions(Function &item) {
  bool any = false;
  for (const auto [call, which] : builtin_calls(item)) {
    if (call->hasFnAttr(deferred_mark)) {
      // The vectoriser keeps each lane's result, which nothing reads.
      call->replaceAllUsesWith(PoisonValue::get(call->getType()));
      defer(*call);
      any = true;
    }
  }
  return any;
}

void settle_addition(IRBuilder<> &builder, Value *slot) {
  Value *sum = builder.CreateLoad(builder.getInt32Ty(), sum_in(builder, slot));
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      builder.CreateIsNotNull(sum), builder.GetInsertPoint(), /*Unreachable=*/false));
  builder.CreateAtomicRMW(AtomicRMWInst::Add, builder.CreateLoad(builder.getPtrTy(), slot), sum,
                          Align(4), AtomicOrdering::Monotonic);
}

} // namespace tandem::compiler::cpu
