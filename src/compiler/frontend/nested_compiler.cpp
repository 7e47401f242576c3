#include "compiler/frontend/nested_compiler.hpp"

namespace tandem::compiler {

using namespace clang;

CompilerInvocation nested_invocation(CompilerInstance &host, const FrontendInputFile &input) {
  CompilerInvocation invocation = host.getInvocation();
  invocation.getFrontendOpts().Inputs = {input};
  invocation.getFrontendOpts().DisableFree = false;
  invocation.getDependencyOutputOpts() = {};
  invocation.getDiagnosticOpts().DiagnosticLogFile.clear();
  invocation.getDiagnosticOpts().DiagnosticSerializationFile.clear();
  invocation.getCodeGenOpts().CoverageDataFile.clear();
  invocation.getCodeGenOpts().CoverageNotesFile.clear();
  return invocation;
}

std::unique_ptr<CompilerInstance> nested_compiler(CompilerInstance &host,
                                                  const CompilerInvocation &invocation) {
  auto nested = std::make_unique<CompilerInstance>(std::make_shared<CompilerInvocation>(invocation),
                                                   host.getPCHContainerOperations());
  nested->setVirtualFileSystem(host.getVirtualFileSystemPtr());
  nested->setVerboseOutputStream(llvm::nulls());
  return nested;
}

} // namespace tandem::compiler
