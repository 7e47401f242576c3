#include "compiler/simd/prepare.hpp"

#include "compiler/outline/run_passes.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace tandem::compiler::simd {
namespace {

using namespace llvm;

// Their facts hold for one work-item, and lanes share instructions.
bool is_hint(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return call && (isa<AssumeInst, NoAliasScopeDeclInst>(call) ||
                  call->getIntrinsicID() == Intrinsic::prefetch);
}

void remove_hints(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    instruction.dropDbgRecords();
    // An unrolling pragma is meant for a GPU, where an instruction costs far less code.
    for (const unsigned kind :
         {LLVMContext::MD_loop, LLVMContext::MD_noalias, LLVMContext::MD_alias_scope,
          LLVMContext::MD_access_group, LLVMContext::MD_DIAssignID})
      instruction.setMetadata(kind, nullptr);
    if (is_hint(instruction))
      instruction.eraseFromParent();
  }
}

void use_maths_intrinsics(Function &function) {
  const TargetLibraryInfoImpl known_functions(function.getParent()->getTargetTriple());
  const TargetLibraryInfo library(known_functions);
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<CallInst>(&instruction);
    if (!call || isa<IntrinsicInst>(call))
      continue;
    if (const Intrinsic::ID id = getIntrinsicForCallSite(*call, &library)) {
      const SmallVector<Value *> arguments(call->args());
      call->replaceAllUsesWith(
          IRBuilder<>(call).CreateIntrinsic(call->getType(), id, arguments, call));
      call->eraseFromParent();
    }
  }
}

// A copy or fill of a known size becomes loads and stores, which all lanes can do together.
void expand_into_words(MemIntrinsic &call) {
  constexpr uint64_t most_unrolled = 16;
  const auto *length = dyn_cast<ConstantInt>(call.getLength());
  auto *copy = dyn_cast<MemCpyInst>(&call);
  if (!length || length->isZero() || call.isVolatile() || (!copy && !isa<MemSetInst>(call)))
    return;
  const Align word = commonAlignment(Align(4), length->getZExtValue());
  const uint64_t count = length->getZExtValue() / word.value();
  IRBuilder<> builder(&call);
  Type *type = builder.getIntNTy(8 * word.value());
  const auto move = [&](Value *index) {
    Value *value = nullptr;
    if (copy)
      value = builder.CreateAlignedLoad(type, builder.CreateGEP(type, copy->getRawSource(), index),
                                        std::min(word, copy->getSourceAlign().valueOrOne()));
    else
      value = builder.CreateMul(
          builder.CreateZExt(cast<MemSetInst>(call).getValue(), type),
          ConstantInt::get(type, APInt::getSplat(type->getIntegerBitWidth(), APInt(8, 1))));
    builder.CreateAlignedStore(value, builder.CreateGEP(type, call.getRawDest(), index),
                               std::min(word, call.getDestAlign().valueOrOne()));
  };
  if (count <= most_unrolled) {
    for (uint64_t index = 0; index < count; ++index)
      move(builder.getInt64(index));
  } else {
    const auto [body, index] =
        SplitBlockAndInsertSimpleForLoop(builder.getInt64(count), call.getIterator());
    builder.SetInsertPoint(body);
    builder.SetCurrentDebugLocation(call.getDebugLoc());
    move(index);
  }
  call.eraseFromParent();
}

void join_returns(Function &function) {
  BasicBlock *shared = nullptr;
  for (BasicBlock &block : make_early_inc_range(function)) {
    auto *exit = dyn_cast<ReturnInst>(block.getTerminator());
    if (!exit || &block == shared)
      continue;
    if (shared)
      ReplaceInstWithInst(exit, BranchInst::Create(shared));
    else
      shared = block.splitBasicBlock(exit, "return");
  }
}

bool is_irreducible(Function &function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  ReversePostOrderTraversal<const Function *> order(&function);
  return containsIrreducibleCFG<const BasicBlock *>(order, loops);
}

} // namespace

void simplify_for_lanes(Function &function) {
  remove_hints(function);
  use_maths_intrinsics(function);
  run_passes(function, "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm),"
                       "loop(loop-unroll-full),sroa,early-cse<memssa>,"
                       "instcombine<no-verify-fixpoint>,simplifycfg,scalarizer<load-store>,adce");
  remove_hints(function);
  SmallVector<MemIntrinsic *> calls;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<MemIntrinsic>(&instruction))
      calls.push_back(call);
  for (MemIntrinsic *call : calls)
    expand_into_words(*call);
}

void normalise_control(Function &function) {
  EliminateUnreachableBlocks(function);
  join_returns(function);
  if (is_irreducible(function))
    run_passes(function, "lower-switch,fix-irreducible");
  run_passes(function, "loop-simplify,lcssa");
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  SmallVector<std::pair<BasicBlock *, BasicBlock *>> back_edges;
  for (const Loop *loop : loops.getLoopsInPreorder())
    back_edges.emplace_back(loop->getLoopLatch(), loop->getHeader());
  for (const auto [latch, header] : back_edges)
    SplitBlockPredecessors(header, latch, ".latch");
}

} // namespace tandem::compiler::simd
