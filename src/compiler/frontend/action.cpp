// The front-end plugin: reads the options, adjusts clang's, and checks and annotates each kernel.

#include "compiler/frontend/annotate_kernel.hpp"
#include "compiler/frontend/captures.hpp"
#include "compiler/frontend/device_compiler.hpp"
#include "compiler/frontend/device_parse.hpp"
#include "compiler/frontend/header_cache.hpp"
#include "compiler/frontend/report.hpp"
#include "compiler/frontend/uncallable_kernels.hpp"
#include "compiler/target/host/unwanted_lines.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Lex/Preprocessor.h>

namespace tandem::compiler {
namespace {

using namespace clang;

// Only the device's parse may see the mark, so this looks at the text. A header that defines it is
// Tandem's own.
bool may_hold_external_code(const SourceManager &sources) {
  return std::any_of(sources.fileinfo_begin(), sources.fileinfo_end(), [](const auto &file) {
    const std::optional<StringRef> text = file.second->getBufferDataIfLoaded();
    return text && text->contains("SYCL_EXTERNAL") && !text->contains("tandem.external");
  });
}

class kernel_consumer : public ASTConsumer {
public:
  kernel_consumer(CompilerInstance &compiler, std::vector<target> targets)
      : m_compiler(compiler), m_targets(std::move(targets)) {}

  // Every template has been instantiated by now, and no annotation has been emitted.
  void HandleTranslationUnit(ASTContext &context) override {
    if (!m_compiler.hasSema() || m_compiler.getDiagnostics().hasErrorOccurred())
      return;
    Sema &sema = m_compiler.getSema();
    Preprocessor &preprocessor = m_compiler.getPreprocessor();
    if (sema.TUKind == TU_Prefix) { // the files that include it will see its kernels
      if (tests_device_macros(preprocessor))
        remember_device_macros(preprocessor);
      return;
    }
    report_uncallable_kernels(sema);
    if (m_compiler.getDiagnostics().hasErrorOccurred())
      return;
    const std::vector<kernel_instance> kernels = kernel_instances(sema);
    if (!tests_device_macros(preprocessor)) {
      for (const kernel_instance &kernel : kernels) {
        check_captures(sema, kernel);
        annotate_kernel(kernel, read_kernel_notes(sema, kernel, m_targets));
      }
    } else if (const Module *unit = context.getCurrentNamedModule();
               unit && unit->isInterfaceOrPartition()) {
      report(m_compiler.getDiagnostics(), unit->DefinitionLoc,
             "a module's interface cannot test __SYCL_DEVICE_ONLY__, as those who import it would "
             "get the host's code; put that code in a header");
    } else if (!kernels.empty() || may_hold_external_code(context.getSourceManager())) {
      parse_for_devices(m_compiler, kernels, m_targets);
    }
  }

private:
  CompilerInstance &m_compiler;
  std::vector<target> m_targets;
};

void adjust_options(CompilerInstance &compiler) {
  CodeGenOptions &code = compiler.getCodeGenOpts();
  // Errors found in the IR need lines. This setting adds nothing to the object file.
  if (code.getDebugInfo() == llvm::codegenoptions::NoDebugInfo) {
    code.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    code.PassBuilderCallbacks.emplace_back(drop_lines_after_kernels);
  }
  // On Arm clang takes each 32-bit operand of inline PTX for a mistake.
  if (compiler.getTarget().getTriple().isAArch64())
    compiler.getDiagnostics().setSeverityForGroup(diag::Flavor::WarningOrError,
                                                  "asm-operand-widths", diag::Severity::Ignored);
  // Otherwise -O1 marks every loop, those of kernels too, as if by `#pragma nounroll`.
  if (code.OptimizationLevel == 1)
    code.UnrollLoops = true;
  // Otherwise arithmetic on halves is done in float, and never uses a GPU's packed instructions.
  compiler.getLangOpts().setFloat16ExcessPrecision(LangOptions::FPP_None);
}

class tandem_action : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &compiler,
                 const std::vector<std::string> &arguments) override {
    for (StringRef argument : arguments) {
      if (argument == nested_argument)
        return false;
      if (argument.consume_front("targets="))
        m_build = parse_build_targets(argument);
      else
        m_build.error = "unknown option '" + argument.str() + "'; the only one is targets=LIST";
      if (!m_build.error.empty()) {
        report(compiler.getDiagnostics(), {}, "Tandem: " + m_build.error);
        return false;
      }
    }
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef) override {
    adjust_options(compiler);
    use_header_cache(compiler);
    return std::make_unique<kernel_consumer>(compiler, m_build.targets);
  }

  target_list m_build = parse_build_targets(default_targets);
};

const FrontendPluginRegistry::Add<tandem_action> registration("tandem", "SYCL kernels");

} // namespace
} // namespace tandem::compiler
