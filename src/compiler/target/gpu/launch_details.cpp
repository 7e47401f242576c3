#include "compiler/target/gpu/launch_details.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>
#include <tandem/abi/launch_details.h>

#include <cstddef>

namespace tandem::compiler::gpu {
namespace {

using namespace llvm;

Value *load_detail(IRBuilder<> &builder, Type *type, size_t offset) {
  Value *details = builder.GetInsertBlock()->getParent()->getArg(2);
  return builder.CreateLoad(
      type, builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), details, offset));
}

bool is_trap(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  return call && is_contained({Intrinsic::trap, Intrinsic::debugtrap, Intrinsic::ubsantrap},
                              call->getIntrinsicID());
}

} // namespace

Value *load_local_size(IRBuilder<> &builder, uint32_t axis) {
  return load_detail(builder, builder.getInt32Ty(),
                     offsetof(tandem_launch_details, local_size) + axis * sizeof(uint32_t));
}

void leave_at_traps(Function &entry) {
  for (BasicBlock &block : entry) {
    const auto trap = find_if(block, is_trap);
    if (trap == block.end())
      continue;
    changeToUnreachable(&*trap);
    block.getTerminator()->eraseFromParent();
    IRBuilder<> builder(&block);
    builder.CreateStore(builder.getInt32(1), load_detail(builder, builder.getPtrTy(),
                                                         offsetof(tandem_launch_details, aborted)));
    builder.CreateRetVoid();
  }
}

} // namespace tandem::compiler::gpu
