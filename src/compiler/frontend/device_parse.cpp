#include "compiler/frontend/device_parse.hpp"

#include "compiler/frontend/annotate_kernel.hpp"
#include "compiler/frontend/captures.hpp"
#include "compiler/frontend/device_compiler.hpp"
#include "compiler/frontend/match_kernels.hpp"
#include "compiler/frontend/ptx_constraints.hpp"
#include "compiler/frontend/report.hpp"
#include "compiler/frontend/uncallable_kernels.hpp"
#include "compiler/link/device_parses.hpp"

#include <clang/AST/GlobalDecl.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Sema/Sema.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TimeProfiler.h>

#include <list>

namespace tandem::compiler {
namespace {

using namespace clang;

// One run of clang for a device, and what came of it.
class device_parse final : public ASTFrontendAction {
public:
  device_parse(CompilerInstance &host, ArrayRef<kernel_instance> kernels,
               const std::vector<target> &targets, macro_values macros)
      : m_host_kernels(kernels), m_targets(targets), m_macros(std::move(macros)) {
    const llvm::TimeTraceScope trace("Parse for a device");
    messages = run_for_device(host, m_macros, *this);
  }

  macro_values tested;
  device_messages messages;
  bool is_valid_source = false;                   // any errors are then about its kernels
  std::vector<std::optional<kernel_notes>> notes; // for each of the host's kernels that it has too
  std::string bitcode;
  std::vector<target> served;

private:
  struct kernel_reader final : ASTConsumer {
    explicit kernel_reader(device_parse &parse) : parse(parse) {}
    void HandleTranslationUnit(ASTContext &) override { parse.read_kernels(); }
    device_parse &parse;
  };

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 StringRef file) override {
    if (m_macros.contains("__NVPTX__"))
      accept_ptx_constraints(compiler.getPreprocessor());
    m_context = std::make_unique<llvm::LLVMContext>();
    m_context->setDiscardValueNames(compiler.getCodeGenOpts().DiscardValueNames);
    std::unique_ptr<CodeGenerator> generator = CreateLLVMCodeGen(compiler, file, *m_context);
    m_generator = generator.get();
    std::vector<std::unique_ptr<ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<kernel_reader>(*this));
    consumers.push_back(std::move(generator));
    return std::make_unique<MultiplexConsumer>(std::move(consumers));
  }

  void read_kernels() {
    Sema &sema = getCompilerInstance().getSema();
    is_valid_source = !sema.getDiagnostics().hasErrorOccurred();
    if (!is_valid_source)
      return;
    report_uncallable_kernels(sema);
    const std::vector<kernel_instance> kernels = kernel_instances(sema);
    for (const auto [number, twin] : llvm::enumerate(match_kernels(m_host_kernels, kernels))) {
      notes.emplace_back();
      if (!twin)
        continue;
      check_captures(sema, *twin);
      compare_captures(sema, *twin, m_host_kernels[number]);
      notes.back() = read_kernel_notes(sema, *twin, m_targets);
      annotate_kernel(*twin, {{twin_note.str(), std::to_string(number)}});
      // The code that launches it may be the host's alone.
      m_generator->GetAddrOfGlobal(GlobalDecl(twin->entry), /*isForDefinition=*/false);
    }
  }

  void EndSourceFileAction() override {
    CompilerInstance &compiler = getCompilerInstance();
    tested = tested_macros(compiler.getPreprocessor(), m_macros);
    if (!compiler.getDiagnostics().hasErrorOccurred())
      bitcode = extract_device_code(*m_generator->GetModule(), m_macros.contains("__NVPTX__"));
  }

  void EndSourceFile() override {
    ASTFrontendAction::EndSourceFile();
    m_context.reset();
  }

  ArrayRef<kernel_instance> m_host_kernels;
  const std::vector<target> &m_targets;
  macro_values m_macros;
  std::unique_ptr<llvm::LLVMContext> m_context;
  CodeGenerator *m_generator = nullptr;
};

std::string name_macros(const macro_values &tested) {
  SmallVector<StringRef> names;
  for (const auto &[name, value] : tested)
    if (value != 0)
      names.push_back(name);
  return names.empty() ? "no vendor's macro" : llvm::join(names, " and ");
}

class device_parser {
public:
  device_parser(CompilerInstance &host, ArrayRef<kernel_instance> kernels,
                const std::vector<target> &targets)
      : m_host(host), m_kernels(kernels), m_targets(targets) {}

  void run() {
    if (!llvm::all_of(m_targets, [&](const target &where) { return serve(where); }))
      return;
    m_parses.remove_if([](const device_parse &parse) { return parse.served.empty(); });
    for (const size_t number : llvm::seq(m_kernels.size()))
      annotate(number);
    device_messages all;
    for (device_parse &parse : m_parses) {
      pass_on(device_code_symbol(parse.served), parse.bitcode);
      all.warnings.merge(parse.messages.warnings);
    }
    for (const auto &[place, text] : all.warnings)
      m_host.getDiagnostics().Report(place, diag::pp_hash_warning) << text;
  }

private:
  device_parse &parse_with(const macro_values &macros) {
    for (device_parse &earlier : m_parses)
      if (agrees(earlier.tested, macros))
        return earlier;
    return m_parses.emplace_back(m_host, m_kernels, m_targets, macros);
  }

  bool serve(const target &where) {
    const std::vector<macro_values> choices = macros_for(where);
    const device_parse &best = parse_with(choices.front());
    const device_parse *failed = &best;
    for (const macro_values &macros : choices) {
      device_parse &parse = parse_with(macros);
      if (!parse.is_valid_source)
        continue;
      if (!parse.messages.errors.empty()) {
        failed = &parse;
        break;
      }
      if (&parse != &best && m_warned.insert(&best).second)
        say(DiagnosticsEngine::Warning, "this file does not compile with " +
                                            name_macros(best.tested) + ", so " + Twine(where.name) +
                                            " gets the code for " + name_macros(parse.tested) +
                                            "\n" + StringRef(best.messages.errors).rtrim());
      parse.served.push_back(where);
      return true;
    }
    llvm::errs() << failed->messages.errors;
    say(DiagnosticsEngine::Error, "this file does not compile for " + Twine(where.name) +
                                      ", with " + name_macros(failed->tested) + " defined");
    return false;
  }

  void say(DiagnosticsEngine::Level level, const Twine &message) {
    report(m_host.getDiagnostics(), {}, message, level);
  }

  // A launch checks one set of attributes. Only the size of sub-groups is a matter of the code.
  void annotate(size_t number) {
    const kernel_instance &kernel = m_kernels[number];
    const std::string size_key = "tandem.sub_group_size";
    std::optional<kernel_notes> common;
    kernel_notes sizes;
    for (const device_parse &parse : m_parses) {
      if (!parse.notes[number])
        return report(m_host.getDiagnostics(), kernel.place(),
                      "this kernel is not launched with " + name_macros(parse.tested) +
                          " defined, so it has no code; launch it outside the test of the macro");
      kernel_notes own = *parse.notes[number];
      const auto size = own.extract(size_key);
      for (const target &where : parse.served)
        sizes[size_key + "." + std::string(where.name)] = size ? size.mapped() : "0";
      if (common)
        own["tandem.name"] = common->at("tandem.name");
      if (common && own != *common)
        return report(m_host.getDiagnostics(), kernel.place(),
                      "of a kernel's attributes, only reqd_sub_group_size may differ between "
                      "targets");
      common = std::move(own);
    }
    if (!llvm::all_equal(llvm::make_second_range(sizes)))
      common->merge(sizes);
    else if (sizes.begin()->second != "0")
      common->emplace(size_key, sizes.begin()->second);
    common->emplace(twin_note, std::to_string(number));
    annotate_kernel(kernel, *common);
  }

  void pass_on(StringRef symbol, StringRef bytes) {
    ASTContext &context = m_host.getASTContext();
    const QualType type = context.getStringLiteralArrayType(context.CharTy, bytes.size());
    const SourceManager &sources = context.getSourceManager();
    const SourceLocation place = sources.getLocForStartOfFile(sources.getMainFileID());
    VarDecl *variable = VarDecl::Create(context, context.getTranslationUnitDecl(), place, place,
                                        &context.Idents.get(symbol), type, nullptr, SC_Extern);
    variable->setInit(
        StringLiteral::Create(context, bytes, StringLiteralKind::Ordinary, false, type, place));
    variable->addAttr(NoDebugAttr::CreateImplicit(context));
    m_host.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(variable));
  }

  CompilerInstance &m_host;
  ArrayRef<kernel_instance> m_kernels;
  const std::vector<target> &m_targets;
  std::list<device_parse> m_parses;
  llvm::SmallPtrSet<const device_parse *, 2> m_warned;
};

} // namespace

void parse_for_devices(CompilerInstance &host, ArrayRef<kernel_instance> kernels,
                       const std::vector<target> &targets) {
  device_parser(host, kernels, targets).run();
}

} // namespace tandem::compiler
