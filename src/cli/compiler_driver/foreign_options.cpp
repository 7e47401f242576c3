#include "cli/compiler_driver/foreign_options.hpp"

#include "base/words.hpp"
#include "compiler/targets.hpp"

#include <algorithm>
#include <array>
#include <iostream>
#include <stdexcept>

namespace tandem::cli {
namespace {

struct translation {
  std::string_view foreign; // a final * stands for any text
  std::string_view own;     // likewise; empty to drop the option
};

// The first row that matches applies.
constexpr auto translations = std::to_array<translation>({
    // Clang would take -fsycl as a request for its own, unfinished, SYCL mode.
    {"-fsycl", "-DSYCL_LANGUAGE_VERSION=202012L"},
    {"-fp-model=fast*", "-ffp-model=fast"},
    {"-fp-model=*", "-ffp-model=*"},
    {"-qopenmp", "-fopenmp"},
    {"-fiopenmp", "-fopenmp"},
    {"-qopenmp-simd", "-fopenmp-simd"},
    {"-xHost", "-march=native"},
    {"-xhost", "-march=native"},
    {"-fsycl-default-sub-group-size=32", "-DTANDEM_SUB_GROUPS_OF_32"},
    {"-fsycl-*", ""},
    {"-fno-sycl-*", ""},
    {"-sycl-std=*", ""},
    {"-Xs*", ""},
    {"-lsycl", ""},
    {"-ipo", ""},
    {"-ftarget-*", ""},
    {"--cuda-gpu-arch=*", ""},
    {"--offload-arch=*", ""},
    {"--offload-compress*", ""},
    {"--cuda-path=*", ""},
    {"--rocm-path=*", ""},
    {"--acpp-*", ""},
    {"--opensycl-*", ""},
    {"--hipsycl-*", ""},
});

const translation *find_translation(std::string_view word) {
  const auto found = std::ranges::find_if(translations, [&](const translation &row) {
    return row.foreign.ends_with('*')
               ? word.starts_with(row.foreign.substr(0, row.foreign.size() - 1))
               : word == row.foreign;
  });
  return found == translations.end() ? nullptr : &*found;
}

bool takes_next_word(std::string_view word) {
  return is_one_of(word, {"-Xs", "-fp-model", "-fsycl-default-sub-group-size"}) ||
         word.starts_with("-Xsycl-target-");
}

// Only 32 is on every device, and 16 is the usual size of those that have a choice.
void warn_of_other_sub_group_size(std::string_view word) {
  constexpr std::string_view option = "-fsycl-default-sub-group-size=";
  if (word.starts_with(option) &&
      !is_one_of(word.substr(option.size()), {"32", "16", "automatic", "primary"}))
    std::cerr << "tandem++: warning: '" << word << "' is ignored, as only 32 suits every device; "
              << "give the kernels that need this size reqd_sub_group_size\n";
}

// Architectures stand in many forms: nvidia_gpu_sm_80, cuda:sm_80,sm_90, --offload-arch=gfx90a.
// The default targets serve standard SYCL, so one that is older than they are needs nothing.
std::string architectures_in(const std::string &option) {
  std::string list;
  for (const std::string_view stem : {"sm_", "gfx"}) {
    for (size_t at = option.find(stem); at != std::string::npos; at = option.find(stem, at + 1)) {
      const size_t end = option.find_first_not_of(
          stem == "gfx" ? "0123456789abcdef-ginr" : "0123456789a", at + stem.size());
      const std::string name = option.substr(at, end - at);
      if (compiler::parse_build_targets(name).error.empty())
        list += "," + name;
      else if (stem == "gfx")
        std::cerr << "tandem++: warning: the target '" << name
                  << "' is unknown; --tandem-targets=amdgcn serves AMD's current GPUs\n";
    }
  }
  return list;
}

} // namespace

bool is_foreign_option(const std::string &word) {
  return word == "-fp-model" || find_translation(word);
}

std::string translate_foreign_options(std::vector<std::string> &arguments) {
  std::string targets;
  std::vector<std::string> translated;
  // icpx optimises unless it is told otherwise. A later -O overrides this one.
  if (std::ranges::count(arguments, "-fsycl") &&
      std::ranges::none_of(arguments,
                           [](const std::string &word) { return word.starts_with("-g"); }))
    translated.emplace_back("-O2");

  for (size_t index = 0; index < arguments.size(); ++index) {
    std::string word = arguments[index];
    if (word == "-fsycl-device-only" || word == "-fsycl-link" || word.starts_with("-fsycl-link="))
      throw std::invalid_argument("'" + word + "' is not supported; kernels stay in ordinary " +
                                  "object files, and TANDEM_DUMP shows their code");
    if (takes_next_word(word) && index + 1 < arguments.size())
      word += "=" + arguments[++index];
    warn_of_other_sub_group_size(word);
    const translation *row = find_translation(word);
    if (!row)
      translated.push_back(word);
    else if (row->own.ends_with('*'))
      translated.push_back(std::string(row->own).replace(row->own.size() - 1, 1,
                                                         word.substr(row->foreign.size() - 1)));
    else if (!row->own.empty())
      translated.emplace_back(row->own);
    else if (word.find("-path=") == std::string::npos)
      targets += architectures_in(word);
  }
  arguments = std::move(translated);
  return targets;
}

} // namespace tandem::cli
