#include "compiler/target/host/unwanted_lines.hpp"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

namespace tandem::compiler {
namespace {

using namespace llvm;

bool is_request(const MDOperand &property) {
  const auto *tuple = dyn_cast_or_null<MDTuple>(property.get());
  if (!tuple || tuple->getNumOperands() == 0)
    return false;
  const auto *name = dyn_cast<MDString>(tuple->getOperand(0));
  return name && (name->getString().ends_with(".enable") || name->getString().ends_with(".full") ||
                  name->getString().ends_with(".count") || name->getString().ends_with(".width"));
}

// A pragma that fails is a warning, and without lines it would have no place in a kernel.
bool has_loop_pragma(const Function &function) {
  return any_of(function, [](const BasicBlock &block) {
    const MDNode *loop = block.getTerminator()->getMetadata(LLVMContext::MD_loop);
    return loop && any_of(loop->operands(), is_request);
  });
}

struct drop_lines : PassInfoMixin<drop_lines> {
  static bool isRequired() { return true; }

  static PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    for (Function &function : module)
      if (!has_loop_pragma(function))
        stripDebugInfo(function);
    return PreservedAnalyses::none();
  }
};

} // namespace

void drop_lines_after_kernels(PassBuilder &builder) {
  // Clang calls this after the pass plugins, so the pass comes after theirs.
  builder.registerPipelineStartEPCallback(
      [](ModulePassManager &passes, OptimizationLevel) { passes.addPass(drop_lines()); });
}

} // namespace tandem::compiler
