#include "compiler/outline/run_passes.hpp"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

namespace tandem::compiler {
namespace {

using namespace llvm;

PipelineTuningOptions tuning() {
  PipelineTuningOptions options;
  options.LoopVectorization = false;
  options.LoopInterleaving = false;
  options.SLPVectorization = true;
  return options;
}

// InstCombine takes the mark off a call unless its callee has it too. Other passes would then copy
// a barrier into both arms of a branch that work-items take differently.
void keep_calls_convergent(Function &function) {
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallInst>(&instruction); call && call->isConvergent())
      if (Function *callee = call->getCalledFunction())
        callee->setConvergent();
}

struct pass_environment {
  pass_environment(const Module &module, TargetMachine *machine)
      : builder(machine, tuning(), std::nullopt, &instrumentation) {
    // Device code has no lines, so a warning about a loop's pragma could not say which loop.
    instrumentation.registerShouldRunOptionalPassCallback(
        [](StringRef pass, const Any &) { return pass != "WarnMissedTransformationsPass"; });
    TargetLibraryInfoImpl library(module.getTargetTriple());
    library.disableAllFunctions();
    functions.registerPass([&] { return TargetLibraryAnalysis(library); });
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
  }

  template <class Manager> void parse(Manager &passes, StringRef pipeline) {
    if (Error error = builder.parsePassPipeline(passes, pipeline))
      report_fatal_error(std::move(error));
  }

  PassInstrumentationCallbacks instrumentation;
  PassBuilder builder;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
};

} // namespace

struct function_pipeline::state {
  state(const Module &module, TargetMachine *machine) : environment(module, machine) {}

  pass_environment environment;
  FunctionPassManager passes;
};

function_pipeline::function_pipeline(const Module &module, StringRef pipeline,
                                     TargetMachine *machine)
    : m_state(std::make_unique<state>(module, machine)) {
  m_state->environment.parse(m_state->passes, pipeline);
}

function_pipeline::~function_pipeline() = default;

void function_pipeline::run(Function &function) {
  FunctionAnalysisManager &analyses = m_state->environment.functions;
  keep_calls_convergent(function);
  m_state->passes.run(function, analyses);
  // The caller changes functions between runs without telling the manager.
  analyses.clear();
}

void run_passes(Module &module, StringRef pipeline, TargetMachine *machine) {
  pass_environment environment(module, machine);
  ModulePassManager passes;
  environment.parse(passes, pipeline);
  for (Function &function : module)
    keep_calls_convergent(function);
  passes.run(module, environment.modules);
}

void run_passes(Function &function, StringRef pipeline, TargetMachine *machine) {
  function_pipeline(*function.getParent(), pipeline, machine).run(function);
}

} // namespace tandem::compiler
