// Preprocessed text would lose the code for devices, and a cache such as ccache would miss changes
// to it. So after the host's text comes each device's, under a condition on its macros.
//
// Clang runs no plugin's action when it only preprocesses, but it does run a pragma's handler.

#include "compiler/frontend/device_compiler.hpp"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Preprocessor.h>

namespace tandem::compiler {
namespace {

using namespace clang;

struct device_preprocessing final : PreprocessorFrontendAction {
  explicit device_preprocessing(const macro_values &macros) : macros(macros) {}

  void ExecuteAction() override {
    CompilerInstance &compiler = getCompilerInstance();
    llvm::raw_string_ostream stream(text);
    DoPrintPreprocessedInput(compiler.getPreprocessor(), &stream,
                             compiler.getPreprocessorOutputOpts());
    tested = tested_macros(compiler.getPreprocessor(), macros);
  }

  const macro_values &macros;
  macro_values tested;
  std::string text;
};

std::vector<target> targets_of(const CompilerInstance &compiler) {
  std::string list(default_targets);
  const auto &arguments = compiler.getFrontendOpts().PluginArgs;
  if (const auto own = arguments.find("tandem"); own != arguments.end())
    for (StringRef argument : own->second)
      if (argument.consume_front("targets="))
        list = argument;
  return parse_build_targets(list).targets;
}

std::string device_text(CompilerInstance &host) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  std::vector<macro_values> done;
  for (const target &where : targets_of(host)) {
    for (const macro_values &macros : macros_for(where)) {
      if (llvm::any_of(done, [&](const macro_values &tested) { return agrees(tested, macros); }))
        continue;
      device_preprocessing action(macros);
      const std::string errors = run_for_device(host, macros, action).errors;
      stream << device_text_start << "__SYCL_DEVICE_ONLY__";
      for (const auto &[name, value] : action.tested)
        stream << " && " << name << " == " << value;
      stream << '\n'
             << action.text << (errors.empty() ? "" : "#error the device's text is incomplete\n")
             << "#endif";
      done.push_back(std::move(action.tested));
    }
  }
  return text;
}

struct device_text_pragma final : PragmaHandler {
  device_text_pragma() : PragmaHandler("tandem") {}

  void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer, Token &) override {
    auto &host = static_cast<CompilerInstance &>(preprocessor.getModuleLoader());
    FrontendOptions &options = host.getFrontendOpts();
    if ((options.ProgramAction != frontend::PrintPreprocessedInput &&
         options.ProgramAction != frontend::RunPreprocessorOnly) ||
        llvm::is_contained(options.PluginArgs["tandem"], nested_argument))
      return;
    preprocessor.setTokenWatcher([&host, &preprocessor](const Token &token) {
      if (token.isNot(tok::eof) || !tests_device_macros(preprocessor))
        return;
      // Of the callbacks of clang's printer, this one writes its text as it is.
      const std::string text = "\"Tandem\"" + device_text(host);
      if (PPCallbacks *printer = preprocessor.getPPCallbacks())
        printer->Ident(token.getLocation(), text);
    });
  }
};

const PragmaHandlerRegistry::Add<device_text_pragma> pragma("tandem", "");

} // namespace
} // namespace tandem::compiler
