#include "compiler/target/spirv/divergence.hpp"

#include "compiler/outline/run_passes.hpp"
#include "compiler/simd/uniformity.hpp"
#include "compiler/target/spirv/calls.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <tandem/abi/spirv.h>

namespace tandem::compiler::spirv {
namespace {

using namespace llvm;

bool calls(const Instruction &instruction, StringRef builtin) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledOperand()->getName().contains(builtin);
}

bool joins_sub_group(const Instruction &instruction) {
  if (calls(instruction, "__spirv_ControlBarrier"))
    return cast<ConstantInt>(instruction.getOperand(0))->equalsInt(uint32_t(scope::sub_group));
  return calls(instruction, "__spirv_Subgroup") || calls(instruction, "__spirv_Group");
}

bool differs(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction); load && !load->isAtomic()) {
    SmallVector<const Value *> objects;
    getUnderlyingObjects(load->getPointerOperand(), objects, nullptr, /*MaxLookup=*/0);
    return any_of(objects, IsaPred<AllocaInst>);
  }
  return instruction.isAtomic() || joins_sub_group(instruction) ||
         calls(instruction, "LocalInvocationId");
}

bool diverges(Function &function) {
  run_passes(function, "lcssa");
  const simd::uniformity uniformity(function, differs);
  return any_of(instructions(function), [&](const Instruction &instruction) {
    return joins_sub_group(instruction) && uniformity.is_divergent(*instruction.getParent());
  });
}

// This folds the paths that the group algorithms have for a last sub-group that is not full.
void assume_full_sub_groups(Function &function, uint32_t width) {
  static_assert(offsetof(tandem_launch_details, local_size) == 0);
  for (User *user : to_vector(function.getArg(TANDEM_SPIRV_LAUNCH)->users())) {
    if (auto *row = dyn_cast<LoadInst>(user)) {
      IRBuilder<> builder(row->getNextNode());
      Value *rounded = builder.CreateAnd(row, ~uint64_t{width - 1});
      row->replaceUsesWithIf(rounded, [&](const Use &use) { return use.getUser() != rounded; });
    }
  }
  run_passes(function, "instcombine<no-verify-fixpoint>,simplifycfg");
}

} // namespace

void mark_diverging_sub_groups(Function &entry) {
  const MDNode *width = entry.getMetadata("intel_reqd_sub_group_size");
  if (!width)
    return;
  ValueToValueMapTy copies;
  Function &copy = *CloneFunction(&entry, copies);
  assume_full_sub_groups(copy, mdconst::extract<ConstantInt>(width->getOperand(0))->getZExtValue());
  LLVMContext &context = entry.getContext();
  if (diverges(copy))
    entry.getParent()
        ->getOrInsertNamedMetadata("opencl.used.extensions")
        ->addOperand(MDNode::get(context, MDString::get(context, TANDEM_SPIRV_SUB_GROUPS_DIVERGE)));
  copy.eraseFromParent();
}

} // namespace tandem::compiler::spirv
