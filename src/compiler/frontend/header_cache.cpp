#include "compiler/frontend/header_cache.hpp"

#include "compiler/frontend/leading_include.hpp"
#include "compiler/frontend/nested_compiler.hpp"

#include <clang/Basic/Version.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CachePruning.h>
#include <llvm/Support/TimeProfiler.h>
#include <llvm/Support/xxhash.h>

namespace tandem::compiler {
namespace {

using namespace clang;

constexpr llvm::StringLiteral precompiled_source = "sycl/detail/precompiled.hpp";

std::string digest_of(StringRef bytes) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(bytes));
  return llvm::utohexstr(hash.high64, true, 16) + llvm::utohexstr(hash.low64, true, 16);
}

// Other actions, and these options, want to see every line of the headers or come before them.
bool may_precompile(CompilerInstance &host) {
  const FrontendOptions &options = host.getFrontendOpts();
  const PreprocessorOptions &first = host.getPreprocessorOpts();
  const InputKind input = options.Inputs.front().getKind();
  return llvm::is_contained(
             {frontend::EmitObj, frontend::EmitAssembly, frontend::EmitBC, frontend::EmitLLVM},
             options.ProgramAction) &&
         input.getLanguage() == Language::CXX && !input.isPreprocessed() &&
         options.Plugins.size() == 1 && options.ModuleFiles.empty() &&
         first.ImplicitPCHInclude.empty() && first.Includes.empty() &&
         first.MacroIncludes.empty() && !host.getHeaderSearchOpts().ImplicitModuleMaps &&
         !host.getCodeGenOpts().MacroDebugInfo && !host.getDiagnosticOpts().VerifyDiagnostics &&
         !host.getDependencyOutputOpts().ShowHeaderIncludes &&
         host.getDiagnostics().getSuppressSystemWarnings();
}

// The host's options, without those that differ from file to file.
CompilerInvocation header_invocation(CompilerInstance &host, FileEntryRef source) {
  CompilerInvocation invocation = nested_invocation(host, {source.getName(), Language::CXX});
  FrontendOptions &options = invocation.getFrontendOpts();
  options.PluginArgs.clear();
  options.ProgramAction = frontend::GeneratePCH;
  options.IncludeTimestamps = false;
  invocation.getLangOpts().CompilingPCH = true;
  invocation.getLangOpts().PCHInstantiateTemplates = true;
  invocation.getHeaderSearchOpts().Verbose = false;
  invocation.getDiagnosticOpts().ShowColors = false;
  invocation.getDiagnosticOpts().MessageLength = 0;
  CodeGenOptions &code = invocation.getCodeGenOpts();
  for (std::string *text :
       {&options.OutputFile, &options.TimeTracePath, &code.StackUsageOutput, &code.MainFileName,
        &code.DebugCompilationDir, &code.CoverageCompilationDir, &code.SplitDwarfFile,
        &code.SplitDwarfOutput, &code.ObjectFilenameForDebug, &code.OptRecordFile,
        &code.DwarfDebugFlags, &code.RecordCommandLine})
    text->clear();
  return invocation;
}

// False if it has anything to say, which the user will then hear from the usual parse.
bool run_silently(CompilerInstance &host, const CompilerInvocation &invocation,
                  FrontendAction &action) {
  const auto nested = nested_compiler(host, invocation);
  nested->createDiagnostics(new DiagnosticConsumer);
  return nested->ExecuteAction(action) && nested->getDiagnosticClient().getNumWarnings() == 0;
}

// Preprocessing takes a twentieth of a parse. What it reads names the result, so that is never
// stale.
class header_survey final : public PreprocessOnlyAction {
public:
  explicit header_survey(ArrayRef<std::string> early_macros) : m_early_macros(early_macros) {}

  std::string inputs;
  /// Those of the command line's macros that can make a difference to the headers.
  decltype(PreprocessorOptions::Macros) macros;
  bool mentions_early_macro = false;

private:
  struct query_log final : PPCallbacks {
    explicit query_log(std::string &inputs) : inputs(inputs) {}
    void HasInclude(SourceLocation, StringRef, bool, OptionalFileEntryRef file,
                    SrcMgr::CharacteristicKind) override {
      inputs += file ? '+' : '-';
    }
    std::string &inputs;
  };

  bool BeginSourceFileAction(CompilerInstance &compiler) override {
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<query_log>(inputs));
    return true;
  }

  void EndSourceFileAction() override {
    Preprocessor &preprocessor = getCompilerInstance().getPreprocessor();
    note_files(preprocessor.getSourceManager());
    const IdentifierTable &names = preprocessor.getIdentifierTable();
    mentions_early_macro = llvm::any_of(
        m_early_macros, [&](StringRef name) { return names.find(name) != names.end(); });
    for (const auto &macro : preprocessor.getPreprocessorOpts().Macros) {
      const StringRef name = StringRef(macro.first).take_until([](char character) {
        return character == '=' || character == '(';
      });
      const MacroDirective *last =
          preprocessor.getLocalMacroDirective(preprocessor.getIdentifierInfo(name));
      if (macro.second || !last || last->getPrevious() || last->getMacroInfo()->isUsed())
        macros.push_back(macro);
    }
  }

  void note_files(const SourceManager &sources) {
    for (const unsigned index : llvm::seq(sources.local_sloc_entry_size())) {
      const SrcMgr::SLocEntry &entry = sources.getLocalSLocEntry(index);
      if (!entry.isFile() || !entry.getFile().getContentCache().OrigEntry)
        continue;
      SmallString<256> path = entry.getFile().getName();
      sources.getFileManager().makeAbsolutePath(path);
      inputs += path;
      inputs += SrcMgr::isSystem(entry.getFile().getFileCharacteristic()) ? '<' : '"';
      inputs += digest_of(entry.getFile().getContentCache().getBufferDataIfLoaded().value_or(""));
    }
  }

  ArrayRef<std::string> m_early_macros;
};

// The survey has told what the search paths lead to.
std::string key_for(CompilerInvocation invocation, const header_survey &survey) {
  invocation.getHeaderSearchOpts().UserEntries.clear();
  return digest_of(getClangFullVersion() + llvm::join(invocation.getCC1CommandLine(), "\n") +
                   survey.inputs);
}

std::optional<std::string> cache_folder() {
  SmallString<256> folder;
  if (!llvm::sys::path::cache_directory(folder) || !llvm::sys::path::is_absolute(folder))
    return std::nullopt;
  llvm::sys::path::append(folder, "tandem", "headers");
  if (llvm::sys::fs::create_directories(folder, true, llvm::sys::fs::owner_all))
    return std::nullopt;
  return std::string(folder);
}

// A precompiled header, and beside it the digest that shows it to be whole.
class cache_entry {
public:
  // LLVM prunes only files with such names.
  cache_entry(const std::string &folder, const std::string &key)
      : m_header(folder + "/llvmcache-" + key + ".pch"), m_digest(m_header + ".sum") {}

  const std::string &header() const { return m_header; }

  bool is_whole() const {
    const auto expected = llvm::MemoryBuffer::getFile(m_digest);
    return expected && (*expected)->getBuffer() == present_digest();
  }

  bool seal() const {
    return !llvm::errorToBool(llvm::writeToOutput(m_digest, [&](llvm::raw_ostream &file) {
      file << present_digest().value_or("");
      return llvm::Error::success();
    }));
  }

private:
  std::optional<std::string> present_digest() const {
    const auto bytes = llvm::MemoryBuffer::getFile(m_header, false, false);
    return bytes ? std::optional(digest_of((*bytes)->getBuffer())) : std::nullopt;
  }

  std::string m_header, m_digest;
};

bool precompile(CompilerInstance &host, CompilerInvocation invocation, const cache_entry &entry) {
  const llvm::TimeTraceScope trace("Precompile SYCL's header");
  const StringRef folder = llvm::sys::path::parent_path(entry.header());
  if (!llvm::sys::fs::can_write(folder))
    return false;
  llvm::pruneCache(folder, {.Interval = std::chrono::seconds(0), .MaxSizeBytes = 512 << 20});
  invocation.getFrontendOpts().OutputFile = entry.header();
  GeneratePCHAction action;
  return run_silently(host, invocation, action) && entry.seal();
}

} // namespace

void use_header_cache(CompilerInstance &host) {
  if (!may_precompile(host))
    return;
  const llvm::TimeTraceScope trace("Header cache");
  const auto early_macros = macros_before_sycl(host.getPreprocessor());
  if (!early_macros)
    return;
  const OptionalFileEntryRef source = host.getPreprocessor().getHeaderSearchInfo().LookupFile(
      precompiled_source, {}, true, nullptr, nullptr, {}, nullptr, nullptr, nullptr, nullptr,
      nullptr, nullptr);
  const std::optional<std::string> folder = cache_folder();
  if (!source || !folder)
    return;

  CompilerInvocation invocation = header_invocation(host, *source);
  header_survey survey(*early_macros);
  if (!run_silently(host, invocation, survey) || survey.mentions_early_macro)
    return;
  invocation.getPreprocessorOpts().Macros = survey.macros;
  const cache_entry entry(*folder, key_for(invocation, survey));
  // Once it is open, another compiler may prune it.
  if ((entry.is_whole() || precompile(host, invocation, entry)) &&
      host.getFileManager().getOptionalFileRef(entry.header(), /*OpenFile=*/true))
    host.getPreprocessorOpts().ImplicitPCHInclude = entry.header();
}

} // namespace tandem::compiler
