// The pass plugin: runs before any of clang's own passes, at every optimisation level.

#include "compiler/compile_kernels.hpp"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>

namespace {

using namespace llvm;

struct tandem_pass : PassInfoMixin<tandem_pass> {
  static bool isRequired() { return true; }

  static PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    tandem::compiler::compile_kernels(module);
    return PreservedAnalyses::none();
  }
};

void register_pass(PassBuilder &builder) {
  builder.registerPipelineStartEPCallback(
      [](ModulePassManager &passes, OptimizationLevel) { passes.addPass(tandem_pass()); });
}

} // namespace

extern "C" __attribute__((visibility("default"))) PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "tandem", "1", register_pass};
}
