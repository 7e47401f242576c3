#include "compiler/outline/address_spaces.hpp"

#include "compiler/builtins.hpp"

#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace tandem::compiler {
namespace {

using namespace llvm;

/// A piece of memory that is not global.
struct block {
  Value *start;
  uint64_t bytes;
  tandem_address_space space;
  bool escapes = PointerMayBeCaptured(start, /*ReturnCaptures=*/false);
};

SmallVector<const Value *> origins_of(const CallInst &query) {
  SmallVector<const Value *> origins;
  getUnderlyingObjects(query.getArgOperand(0), origins, nullptr, /*MaxLookup=*/0);
  return origins;
}

// Nothing for an address that was read from memory or made from an integer.
std::optional<tandem_address_space> space_of(const Value *origin) {
  const auto which = called_builtin(*origin);
  if (which == builtin::local_memory || which == builtin::group_variable ||
      which == builtin::group_scratch)
    return TANDEM_SPACE_LOCAL;
  if (isa<AllocaInst, Argument>(origin) || which == builtin::specialization_constant)
    return TANDEM_SPACE_PRIVATE;
  // The host fills the kernel object, and knows no other addresses than global ones.
  const auto *load = dyn_cast<LoadInst>(origin);
  if (which || isa<Constant>(origin) ||
      (load && isa<Argument>(getUnderlyingObject(load->getPointerOperand(), /*MaxLookup=*/0))))
    return TANDEM_SPACE_GLOBAL;
  return std::nullopt;
}

std::optional<tandem_address_space> only_space(const CallInst &query) {
  const SmallVector<const Value *> origins = origins_of(query);
  if (origins.empty() || !all_equal(map_range(origins, space_of)))
    return std::nullopt;
  return space_of(origins.front());
}

void answer(CallInst &query, Value *space) {
  IRBuilder<> builder(&query);
  query.replaceAllUsesWith(
      builder.CreateZExt(builder.CreateICmpNE(space, query.getArgOperand(1)), query.getType()));
  query.eraseFromParent();
}

// A kernel does not know the size of its launch's local memory. On a GPU nothing else lies near it.
// On the CPU the heap does, so the kernel takes the greatest size in its own workspace instead.
CallInst *launch_memory_at(IRBuilder<> &builder, tandem_target target) {
  Module &module = *builder.GetInsertBlock()->getModule();
  Type *pointer = builder.getPtrTy();
  if (target != TANDEM_TARGET_CPU)
    return builder.CreateCall(module.getOrInsertFunction("__tandem_local_memory", pointer));
  return builder.CreateCall(
      module.getOrInsertFunction("__tandem_group_variable", pointer, builder.getInt32Ty()),
      builder.getInt32(TANDEM_MOST_LOCAL_BYTES));
}

// Moves them to the entry's start, so that any query can name them.
SmallVector<block> gather_blocks(Function &entry, const kernel &described, tandem_target target) {
  SmallVector<block> blocks;
  const auto calls = builtin_calls(entry);
  BasicBlock &first = entry.front();
  // The launch's memory comes before any group variable, which gives it the workspace's alignment.
  IRBuilder<> builder(&first, first.begin());
  CallInst *launch = nullptr;
  if (is_contained(make_second_range(calls), builtin::local_memory))
    launch = launch_memory_at(builder, target);
  for (const auto [call, which] : calls) {
    if (which == builtin::local_memory) {
      call->replaceAllUsesWith(launch);
      call->eraseFromParent();
    } else if (which == builtin::group_variable) {
      if (const auto *bytes = dyn_cast<ConstantInt>(call->getArgOperand(0))) {
        call->moveBefore(launch ? std::next(launch->getIterator()) : first.begin());
        blocks.push_back({call, bytes->getZExtValue(), TANDEM_SPACE_LOCAL});
      }
    }
  }
  if (launch)
    blocks.push_back({launch, TANDEM_MOST_LOCAL_BYTES, TANDEM_SPACE_LOCAL});

  blocks.push_back({entry.getArg(0), described.object_bytes, TANDEM_SPACE_PRIVATE});
  for (Instruction &instruction : make_early_inc_range(first))
    if (auto *variable = dyn_cast<AllocaInst>(&instruction);
        variable && variable->isStaticAlloca()) {
      variable->moveBefore(first.begin());
      blocks.push_back(
          {variable, *variable->getAllocationSize(entry.getDataLayout()), TANDEM_SPACE_PRIVATE});
    }
  return blocks;
}

// A later block prevails over an earlier one.
Value *compare_with_blocks(CallInst &query, ArrayRef<block> blocks) {
  const SmallVector<const Value *> origins = origins_of(query);
  const bool has_unknown_origin = !all_of(origins, space_of);
  IRBuilder<> builder(&query);
  Value *address = builder.CreatePtrToInt(query.getArgOperand(0), builder.getInt64Ty());
  Value *space = builder.getInt32(TANDEM_SPACE_GLOBAL);
  for (const block &each : blocks) {
    if (!is_contained(origins, each.start) && !(has_unknown_origin && each.escapes))
      continue;
    Value *offset =
        builder.CreateSub(address, builder.CreatePtrToInt(each.start, address->getType()));
    space = builder.CreateSelect(builder.CreateICmpULT(offset, builder.getInt64(each.bytes)),
                                 builder.getInt32(each.space), space);
  }
  return space;
}

} // namespace

void resolve_address_spaces(Function &entry, const kernel &described, tandem_target target) {
  SmallVector<CallInst *> undecided;
  for (CallInst *call : calls_to(entry, builtin::lies_outside)) {
    if (const auto space = only_space(*call))
      answer(*call, ConstantInt::get(call->getType(), *space));
    else
      undecided.push_back(call);
  }
  if (undecided.empty())
    return;
  const SmallVector<block> blocks = gather_blocks(entry, described, target);
  for (CallInst *query : undecided)
    answer(*query, compare_with_blocks(*query, blocks));
}

} // namespace tandem::compiler
