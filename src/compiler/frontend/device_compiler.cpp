#include "compiler/frontend/device_compiler.hpp"

#include "compiler/frontend/nested_compiler.hpp"

#include <clang/Basic/DiagnosticLex.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Serialization/ASTReader.h>

namespace tandem::compiler {
namespace {

using namespace clang;

struct read_files final : DependencyCollector {
  bool sawDependency(StringRef file, bool, bool is_system, bool, bool is_missing) override {
    if (!is_missing)
      files.emplace_back(file, is_system);
    return false;
  }

  std::vector<std::pair<std::string, bool>> files;
};

struct message_reader final : TextDiagnosticPrinter {
  message_reader(llvm::raw_ostream &errors, DiagnosticOptions &options, const SourceManager &host,
                 device_messages &messages)
      : TextDiagnosticPrinter(errors, options), host(host), messages(messages) {}

  void HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic &message) override {
    if (message.getID() != diag::pp_hash_warning)
      return TextDiagnosticPrinter::HandleDiagnostic(level, message);
    const FullSourceLoc place(message.getLocation(), message.getSourceManager());
    const FileEntry *file = place.getFileEntry();
    SmallString<128> text;
    message.FormatDiagnostic(text);
    messages.warnings.emplace(
        file ? host.translateFileLineCol(file, place.getLineNumber(), place.getColumnNumber())
             : SourceLocation(),
        text);
  }

  const SourceManager &host;
  device_messages &messages;
};

// A precompiled header holds the host's view, so its source is read instead.
void include_precompiled_source(CompilerInstance &host, PreprocessorOptions &options) {
  if (options.ImplicitPCHInclude.empty())
    return;
  const std::string source =
      ASTReader::getOriginalSourceFile(options.ImplicitPCHInclude, host.getFileManager(),
                                       host.getPCHContainerReader(), host.getDiagnostics());
  options.ImplicitPCHInclude.clear();
  const auto is_source = [&](const std::string &file) {
    return llvm::sys::fs::equivalent(file, source);
  };
  if (llvm::none_of(options.Includes, is_source))
    options.Includes.insert(options.Includes.begin(), source);
}

FrontendInputFile device_input(CompilerInstance &host) {
  const FrontendInputFile &input = host.getFrontendOpts().Inputs.front();
  const SourceManager &sources = host.getSourceManager();
  const llvm::MemoryBufferRef text = sources.getBufferOrFake(sources.getMainFileID());
  if (const size_t start = text.getBuffer().find(device_text_start); start != StringRef::npos)
    return {llvm::MemoryBufferRef(text.getBuffer().substr(start), text.getBufferIdentifier()),
            input.getKind()};
  // A pipe cannot be read twice.
  if (!input.isFile() || input.getFile() == "-" || !llvm::sys::fs::is_regular_file(input.getFile()))
    return {text, input.getKind()};
  return input;
}

CompilerInvocation device_invocation(CompilerInstance &host, const macro_values &macros) {
  CompilerInvocation invocation = nested_invocation(host, device_input(host));
  for (const auto &[name, value] : macros)
    invocation.getPreprocessorOpts().addMacroDef((name + "=" + Twine(value)).str());
  include_precompiled_source(host, invocation.getPreprocessorOpts());

  invocation.getFrontendOpts().PluginArgs["tandem"] = {nested_argument.str()};

  DiagnosticOptions &diagnostics = invocation.getDiagnosticOpts();
  diagnostics.IgnoreWarnings = true;
  diagnostics.VerifyDiagnostics = false;

  // Counters would clash with those of the host's functions of the same names.
  CodeGenOptions &code = invocation.getCodeGenOpts();
  code.setProfileInstr(llvm::driver::ProfileNone);
  code.setProfileUse(llvm::driver::ProfileNone);
  code.CoverageMapping = false;
  return invocation;
}

} // namespace

device_messages run_for_device(CompilerInstance &host, const macro_values &macros,
                               FrontendAction &action) {
  device_messages messages;
  llvm::raw_string_ostream stream(messages.errors);
  stream.enable_colors(host.getDiagnosticOpts().ShowColors);
  const auto device = nested_compiler(host, device_invocation(host, macros));
  device->setFileManager(host.getFileManagerPtr());
  device->createDiagnostics(
      new message_reader(stream, device->getDiagnosticOpts(), host.getSourceManager(), messages));
  // Builds learn their targets from #warning. As a remark it passes where warnings are ignored.
  device->getDiagnostics().setSeverity(diag::pp_hash_warning, diag::Severity::Remark, {});
  const auto read = std::make_shared<read_files>();
  device->addDependencyCollector(read);
  if (!device->ExecuteAction(action))
    return messages;
  for (const std::shared_ptr<DependencyCollector> &collector : host.getDependencyCollectors())
    for (const auto &[file, is_system] : read->files)
      collector->maybeAddDependency(file, false, is_system, false, false);
  messages.errors.clear();
  return messages;
}

} // namespace tandem::compiler
