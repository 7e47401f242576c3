#include "compiler/outline/default_rounding.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace tandem::compiler {
namespace {

using namespace llvm;

Value *operation(ConstrainedFPIntrinsic &call, unsigned opcode, ArrayRef<Value *> operands) {
  IRBuilder<> builder(&call);
  if (const auto *comparison = dyn_cast<ConstrainedFPCmpIntrinsic>(&call))
    return builder.CreateFCmp(comparison->getPredicate(), operands[0], operands[1]);
  if (Instruction::isCast(opcode))
    return builder.CreateCast(static_cast<Instruction::CastOps>(opcode), operands[0],
                              call.getType());
  return builder.CreateNAryOp(opcode, operands);
}

Value *unconstrained(ConstrainedFPIntrinsic &call) {
  const SmallVector<Value *> operands(call.arg_begin(),
                                      call.arg_begin() + call.getNonMetadataArgCount());
  switch (call.getIntrinsicID()) {
#define INSTRUCTION(NAME, ARGUMENTS, ROUNDS, CONSTRAINED)                                          \
  case Intrinsic::CONSTRAINED:                                                                     \
    return operation(call, Instruction::NAME, operands);
#define FUNCTION(NAME, ARGUMENTS, ROUNDS, CONSTRAINED)                                             \
  case Intrinsic::CONSTRAINED:                                                                     \
    return IRBuilder<>(&call).CreateIntrinsic(call.getType(), Intrinsic::NAME, operands);
#include <llvm/IR/ConstrainedOps.def>
  default:
    llvm_unreachable("the table lists every constrained intrinsic");
  }
}

} // namespace

void assume_default_rounding(Function &function) {
  if (!function.hasFnAttribute(Attribute::StrictFP))
    return;
  function.removeFnAttr(Attribute::StrictFP);
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (auto *constrained = dyn_cast<ConstrainedFPIntrinsic>(&instruction)) {
      constrained->replaceAllUsesWith(unconstrained(*constrained));
      constrained->eraseFromParent();
    } else if (auto *call = dyn_cast<CallBase>(&instruction)) {
      call->removeFnAttr(Attribute::StrictFP);
    }
  }
}

} // namespace tandem::compiler
