#include "compiler/target/gpu/back_end.hpp"

#include "compiler/outline/report_error.hpp"
#include "compiler/outline/run_passes.hpp"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/TargetMachine.h>

namespace tandem::compiler::gpu {
namespace {

using namespace llvm;

// Sets one of LLVM's global options for a while, unless the user has set it with -mllvm.
class scoped_option {
public:
  scoped_option(StringRef name, StringRef value) {
    cl::Option *option = cl::getRegisteredOptions().lookup(name);
    if (option->getNumOccurrences() != 0)
      return;
    option->addOccurrence(0, name, value);
    m_option = option;
  }
  scoped_option(const scoped_option &) = delete;
  scoped_option &operator=(const scoped_option &) = delete;
  ~scoped_option() {
    if (m_option)
      m_option->reset();
  }

private:
  cl::Option *m_option = nullptr;
};

} // namespace

const Target &back_end_for(const Triple &triple) {
  std::string error;
  const Target *back_end = TargetRegistry::lookupTarget(triple, error);
  if (!back_end)
    reportFatalUsageError(Twine(error));
  return *back_end;
}

std::unique_ptr<TargetMachine> create_machine(StringRef triple_name, StringRef processor,
                                              StringRef features) {
  const Triple triple(triple_name);
  const scoped_option short_pointers("nvptx-short-ptr", "true");
  TargetOptions options;
  // Fusing freely would ruin the exact products in libclc's range reductions.
  options.AllowFPOpFusion = FPOpFusion::Standard;
  return std::unique_ptr<TargetMachine>(
      back_end_for(triple).createTargetMachine(triple, processor, features, options, Reloc::PIC_,
                                               std::nullopt, CodeGenOptLevel::Aggressive));
}

void optimise(Module &module, TargetMachine &machine) {
  // An array stays in registers only if the loops over it are unrolled. Loops over the 64
  // accumulators of a matrix tile need more than 600.
  const scoped_option unroll("unroll-threshold", "1200");
  const scoped_option pragma_unroll("pragma-unroll-threshold", "1000000");
  run_passes(module, "always-inline,default<O3>", &machine);
}

bool check_resolved(const Module &module, const kernel &flattened, StringRef vendor,
                    ArrayRef<StringRef> supplied) {
  for (const Function &function : module) {
    if (!function.isDeclaration() || function.isIntrinsic() || function.use_empty() ||
        is_contained(supplied, function.getName()))
      continue;
    report_error(flattened.entry->front().front(), "the kernel '" + flattened.name + "' needs '" +
                                                       function.getName() + "', which " + vendor +
                                                       " GPUs do not have");
    return false;
  }
  return true;
}

std::string emit(Module &module, TargetMachine &machine, CodeGenFileType form) {
  // There is no library to convert between __int128 and floating point.
  const scoped_option conversions("expand-fp-convert-bits", "64");
  SmallString<0> text;
  raw_svector_ostream stream(text);
  TargetLibraryInfoImpl library(module.getTargetTriple());
  library.disableAllFunctions();
  legacy::PassManager passes;
  passes.add(new TargetLibraryInfoWrapperPass(library));
  if (machine.addPassesToEmitFile(passes, stream, nullptr, form))
    reportFatalInternalError("LLVM cannot write code for " + machine.getTargetCPU());
  passes.run(module);
  return std::string(text);
}

} // namespace tandem::compiler::gpu
