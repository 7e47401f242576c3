#include "compiler/target/ptx/back_end.hpp"

#include "compiler/outline/run_passes.hpp"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/TargetMachine.h>

namespace tandem::compiler::ptx {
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

std::unique_ptr<TargetMachine> create_machine(const target &where) {
  const Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  const Target *back_end = TargetRegistry::lookupTarget(triple, error);
  if (!back_end)
    reportFatalUsageError(Twine(error));

  const scoped_option short_pointers("nvptx-short-ptr", "true");
  TargetOptions options;
  // Fusing freely would ruin the exact products in libclc's range reductions.
  options.AllowFPOpFusion = FPOpFusion::Standard;
  return std::unique_ptr<TargetMachine>(back_end->createTargetMachine(
      triple, where.name, "+ptx" + std::to_string(where.ptx_version), options, Reloc::PIC_,
      std::nullopt, CodeGenOptLevel::Aggressive));
}

void optimise(Module &module, TargetMachine &machine) {
  // An array stays in registers only if the loops over it are unrolled. Loops over the 64
  // accumulators of a matrix tile need more than 600.
  const scoped_option unroll("unroll-threshold", "1200");
  const scoped_option pragma_unroll("pragma-unroll-threshold", "1000000");
  run_passes(module, "always-inline,default<O3>", &machine);
}

std::string emit(Module &module, TargetMachine &machine) {
  // There is no library to convert between __int128 and floating point.
  const scoped_option conversions("expand-fp-convert-bits", "64");
  SmallString<0> text;
  raw_svector_ostream stream(text);
  TargetLibraryInfoImpl library(module.getTargetTriple());
  library.disableAllFunctions();
  legacy::PassManager passes;
  passes.add(new TargetLibraryInfoWrapperPass(library));
  if (machine.addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::AssemblyFile))
    reportFatalInternalError("LLVM cannot write PTX");
  passes.run(module);
  return std::string(text);
}

} // namespace tandem::compiler::ptx
