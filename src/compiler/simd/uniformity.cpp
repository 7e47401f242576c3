#include "compiler/simd/uniformity.hpp"

#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/Analysis/UniformityAnalysis.h>
#include <llvm/IR/PassInstrumentation.h>

namespace tandem::compiler::simd {
namespace {

using namespace llvm;
using source_test = function_ref<bool(const Instruction &)>;

// LLVM's analysis asks the target where differences start.
class work_item_target final : public TargetTransformInfoImplBase {
public:
  work_item_target(const DataLayout &layout, source_test differs)
      : TargetTransformInfoImplBase(layout), m_differs(differs) {}

  bool hasBranchDivergence(const Function * /*function*/) const override { return true; }

  InstructionUniformity getInstructionUniformity(const Value *value) const override {
    const auto *instruction = dyn_cast<Instruction>(value);
    return instruction && m_differs(*instruction) ? InstructionUniformity::NeverUniform
                                                  : InstructionUniformity::Default;
  }

private:
  source_test m_differs;
};

void collect_until_join(const BasicBlock &split, const PostDominatorTree &post_dominators,
                        DenseSet<const BasicBlock *> &divergent) {
  const BasicBlock *join = post_dominators.getNode(&split)->getIDom()->getBlock();
  SmallPtrSet<const BasicBlock *, 16> seen;
  SmallVector<const BasicBlock *> pending(successors(&split));
  while (!pending.empty()) {
    const BasicBlock *block = pending.pop_back_val();
    if (block == join || !seen.insert(block).second)
      continue;
    divergent.insert(block);
    append_range(pending, successors(block));
  }
}

} // namespace

uniformity::uniformity(Function &function, source_test differs) {
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return CycleAnalysis(); });
  analyses.registerPass([] { return UniformityInfoAnalysis(); });
  analyses.registerPass([&] {
    return TargetIRAnalysis([&](const Function &analysed) {
      return TargetTransformInfo(
          std::make_unique<const work_item_target>(analysed.getDataLayout(), differs));
    });
  });
  UniformityInfo &info = analyses.getResult<UniformityInfoAnalysis>(function);
  const PostDominatorTree post_dominators(function);
  for (const BasicBlock &block : function) {
    for (const Instruction &instruction : block)
      if (!instruction.isTerminator() && info.isDivergent(&instruction))
        m_varying.insert(&instruction);
    if (block.getTerminator()->getNumSuccessors() > 1 && info.hasDivergentTerminator(block)) {
      m_splitting.insert(&block);
      collect_until_join(block, post_dominators, m_divergent);
    }
  }
}

} // namespace tandem::compiler::simd
