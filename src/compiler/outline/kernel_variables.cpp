#include "compiler/outline/kernel_variables.hpp"

#include "compiler/builtins.hpp"
#include "compiler/outline/report_error.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

namespace tandem::compiler {
namespace {

using namespace llvm;

void replace_by_scratch(CallInst &call, uint64_t offset) {
  IRBuilder<> builder(&call);
  const FunctionCallee scratch = call.getModule()->getOrInsertFunction(
      "__tandem_group_scratch", builder.getPtrTy(), builder.getInt32Ty());
  CallInst *start = builder.CreateCall(
      scratch, builder.CreateAdd(call.getArgOperand(0), builder.getInt32(offset)));
  start->setDoesNotAccessMemory();
  start->setDoesNotThrow();
  call.replaceAllUsesWith(builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), start, offset));
  call.eraseFromParent();
}

// They come first, because the size of the collectives' scratch memory has yet to fold.
void place_group_variables(Function &entry) {
  uint64_t end = 0;
  SmallVector<CallInst *> collectives;
  for (const auto [call, which] : builtin_calls(entry)) {
    if (which == builtin::group_scratch) {
      collectives.push_back(call);
    } else if (which == builtin::group_variable) {
      const auto *bytes = dyn_cast<ConstantInt>(call->getArgOperand(0));
      const uint64_t room = bytes ? alignTo(bytes->getZExtValue(), scratch_alignment) : 0;
      replace_by_scratch(*call, end);
      end += room;
    }
  }
  if (end != 0)
    for (CallInst *call : collectives)
      replace_by_scratch(*call, end);
}

uint32_t offset_in_object(GlobalVariable &variable, tandem_hidden_kind kind, kernel &described) {
  for (const hidden_argument &known : described.hidden)
    if (known.variable == &variable)
      return known.offset;
  const DataLayout &layout = variable.getDataLayout();
  const bool is_address = kind == TANDEM_HIDDEN_DEVICE_GLOBAL;
  Type *type = is_address ? variable.getType() : variable.getValueType();
  const Align alignment =
      is_address ? layout.getABITypeAlign(type) : variable.getPointerAlignment(layout);
  const uint32_t offset = alignTo(described.object_bytes, alignment);
  described.hidden.push_back({&variable, kind, offset});
  described.object_alignment = std::max<uint32_t>(described.object_alignment, alignment.value());
  described.object_bytes = alignTo(offset + layout.getTypeAllocSize(type).getFixedValue(),
                                   Align(described.object_alignment));
  return offset;
}

void read_from_object(Function &entry, GlobalVariable &variable, tandem_hidden_kind kind,
                      uint32_t offset) {
  convertUsersOfConstantsToInstructions(&variable, &entry, /*RemoveDeadConstants=*/false);
  IRBuilder<> builder(&entry.front(), entry.front().getFirstNonPHIOrDbgOrAlloca());
  Value *place = builder.CreateConstInBoundsGEP1_32(builder.getInt8Ty(), entry.getArg(0), offset);
  if (kind == TANDEM_HIDDEN_DEVICE_GLOBAL)
    place = builder.CreateLoad(variable.getType(), place);
  variable.replaceUsesWithIf(place, [&](const Use &use) {
    const auto *user = dyn_cast<Instruction>(use.getUser());
    return user && user->getFunction() == &entry;
  });
}

} // namespace

bool make_named_group_variables(Function &entry) {
  DenseMap<std::pair<const Value *, int64_t>, Value *> blocks;
  for (CallInst *call : calls_to(entry, builtin::named_group_variable)) {
    int64_t offset = 0;
    const Value *variable =
        GetPointerBaseWithConstantOffset(call->getArgOperand(0), offset, entry.getDataLayout());
    if (!isa<AllocaInst, GlobalVariable>(variable)) {
      report_error(*call, "a kernel cannot choose a work_group_static as it runs, or capture one; "
                          "name the variable, or take its address first");
      return false;
    }
    Value *&block = blocks[{variable, offset}];
    if (!block) {
      IRBuilder<> builder(&entry.front(), entry.front().getFirstNonPHIOrDbgOrAlloca());
      block = builder.CreateCall(entry.getParent()->getOrInsertFunction("__tandem_group_variable",
                                                                        builder.getPtrTy(),
                                                                        builder.getInt32Ty()),
                                 call->getArgOperand(1));
    }
    call->replaceAllUsesWith(block);
    call->eraseFromParent();
  }
  return true;
}

bool place_variables(Function &entry, kernel &described) {
  place_group_variables(entry);

  MapVector<GlobalVariable *, tandem_hidden_kind> variables;
  for (const auto [call, which] : builtin_calls(entry)) {
    if (which != builtin::device_global && which != builtin::specialization_constant)
      continue;
    SmallVector<const Value *> objects;
    getUnderlyingObjects(call->getArgOperand(0), objects, nullptr, /*MaxLookup=*/0);
    if (!all_of(objects, IsaPred<GlobalVariable>)) {
      report_error(*call, "a kernel cannot reach a device_global through a pointer or a captured "
                          "reference; name the variable");
      return false;
    }
    for (const Value *object : objects)
      variables[const_cast<GlobalVariable *>(cast<GlobalVariable>(object))] =
          which == builtin::device_global ? TANDEM_HIDDEN_DEVICE_GLOBAL
                                          : TANDEM_HIDDEN_SPECIALIZATION_CONSTANT;
    call->replaceAllUsesWith(call->getArgOperand(0));
    call->eraseFromParent();
  }
  for (const auto [variable, kind] : variables)
    read_from_object(entry, *variable, kind, offset_in_object(*variable, kind, described));
  return true;
}

} // namespace tandem::compiler
