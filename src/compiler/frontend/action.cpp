// The front-end plugin: reads the options, adjusts clang's, and annotates each kernel.

#include "compiler/frontend/annotate_kernel.hpp"
#include "compiler/targets.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/SetVector.h>

namespace tandem::compiler {
namespace {

using namespace clang;

class device_only_warner : public PPCallbacks {
public:
  explicit device_only_warner(Preprocessor &preprocessor) : m_preprocessor(preprocessor) {}

  using PPCallbacks::Elifdef;
  using PPCallbacks::Elifndef;
  void Ifdef(SourceLocation, const Token &name, const MacroDefinition &) override { check(name); }
  void Ifndef(SourceLocation, const Token &name, const MacroDefinition &) override { check(name); }
  void Elifdef(SourceLocation, const Token &name, const MacroDefinition &) override { check(name); }
  void Elifndef(SourceLocation, const Token &name, const MacroDefinition &) override {
    check(name);
  }
  void Defined(const Token &name, const MacroDefinition &, SourceRange) override { check(name); }

private:
  void check(const Token &name) {
    if (!name.getIdentifierInfo()->isStr("__SYCL_DEVICE_ONLY__") ||
        m_preprocessor.getSourceManager().isInSystemHeader(name.getLocation()))
      return;
    DiagnosticsEngine &diagnostics = m_preprocessor.getDiagnostics();
    diagnostics.Report(name.getLocation(),
                       diagnostics.getCustomDiagID(
                           DiagnosticsEngine::Warning,
                           "__SYCL_DEVICE_ONLY__ is never defined, because Tandem parses a file "
                           "once for host and device; write 'if (__tandem_target() != "
                           "TANDEM_TARGET_HOST)' instead"));
  }

  Preprocessor &m_preprocessor;
};

class kernel_collector : public ASTConsumer {
public:
  kernel_collector(CompilerInstance &compiler, std::vector<target> targets)
      : m_compiler(compiler), m_targets(std::move(targets)) {}

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declaration : group)
      if (auto *function = dyn_cast<FunctionDecl>(declaration))
        for (const AnnotateAttr *annotation : function->specific_attrs<AnnotateAttr>())
          if (annotation->getAnnotation() == "tandem.kernel" && function->getPrimaryTemplate())
            m_entries.insert(function);
    return true;
  }

  // Every template has been instantiated by now, and no annotation has been emitted.
  void HandleTranslationUnit(ASTContext &) override {
    if (m_compiler.getDiagnostics().hasErrorOccurred())
      return;
    for (FunctionDecl *entry : m_entries.takeVector())
      annotate_kernel(m_compiler.getSema(), *entry, m_targets);
  }

private:
  CompilerInstance &m_compiler;
  std::vector<target> m_targets;
  llvm::SetVector<FunctionDecl *> m_entries;
};

void adjust_options(CompilerInstance &compiler) {
  CodeGenOptions &code = compiler.getCodeGenOpts();
  // Errors found in the IR need lines. This setting adds nothing to the object file.
  if (code.getDebugInfo() == llvm::codegenoptions::NoDebugInfo)
    code.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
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
      if (argument.consume_front("targets="))
        m_build = parse_build_targets(argument);
      else
        m_build.error = "unknown option '" + argument.str() + "'; the only one is targets=LIST";
      if (!m_build.error.empty()) {
        DiagnosticsEngine &diagnostics = compiler.getDiagnostics();
        diagnostics.Report(diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "Tandem: %0"))
            << m_build.error;
        return false;
      }
    }
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef) override {
    adjust_options(compiler);
    if (compiler.hasPreprocessor()) {
      Preprocessor &preprocessor = compiler.getPreprocessor();
      preprocessor.addPPCallbacks(std::make_unique<device_only_warner>(preprocessor));
    }
    return std::make_unique<kernel_collector>(compiler, m_build.targets);
  }

  target_list m_build = parse_build_targets(default_targets);
};

const FrontendPluginRegistry::Add<tandem_action> registration("tandem", "SYCL kernels");

} // namespace
} // namespace tandem::compiler
