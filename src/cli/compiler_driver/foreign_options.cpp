#include "cli/compiler_driver/foreign_options.hpp"

#include "base/words.hpp"
#include "compiler/targets.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <iostream>
#include <stdexcept>

namespace tandem::cli {
namespace {

struct translation {
  std::string_view foreign; // a final * stands for any text
  std::string_view own;     // likewise; empty to drop the option
  std::string_view refusal = {};
};

constexpr std::string_view other_output =
    "kernels stay in ordinary object files, and TANDEM_DUMP shows their code";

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
    {"-xSSE4.2", "-march=x86-64-v2"},
    {"-xAVX", "-march=sandybridge"},
    {"-xCORE-AVX2", "-march=x86-64-v3"},
    {"-xCORE-AVX512", "-march=x86-64-v4"},
    {"-xCOMMON-AVX512", "-march=x86-64-v4"},
    {"-fma", "-ffp-contract=fast"},
    {"-no-fma", "-ffp-contract=off"},
    {"-fsycl-device-only", "", other_output},
    {"-fsycl-link", "", other_output},
    {"-fsycl-link=*", "", other_output},
    // Tandem's part of oneMKL is all in headers. Programs ask this macro for products of halves.
    {"-qmkl*", "-D__INTEL_MKL__=2025"},
    // These only allow less precision than the maths has.
    {"-fimf-precision=low*", ""},
    {"-fimf-precision=medium*", ""},
    {"-fimf-arch-consistency=false*", ""},
    {"-fimf-domain-exclusion=*", ""},
    {"-fimf-use-svml*", ""},
    {"-fimf-force-dynamic-target*", ""},
    {"-fimf-*", "", "maths keeps to SYCL's limits on error and no others, so leave it out"},
    {"-foffload-fp32-prec-*", ""},
    {"-fno-offload-fp32-prec-*", ""},
    {"-ax*", ""},
    {"-qopt-*", ""},
    {"-qno-opt-*", ""},
    {"-qtbb", ""},
    {"-flink-huge-device-code", ""},
    {"-fno-system-debug", ""},
    {"-fpreview-breaking-changes", ""},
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

[[noreturn]] void refuse(const std::string &word, std::string_view reason) {
  throw std::invalid_argument(("'" + word + "' is not supported; ").append(reason));
}

// As in -xSAPPHIRERAPIDS. Clang's own -x takes a language, in lower case.
bool names_processor(std::string_view word) {
  return word.size() > 2 && word.starts_with("-x") && word[2] >= 'A' && word[2] <= 'Z';
}

std::string in_lower_case(std::string text) {
  for (char &letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

// Division and square roots are correctly rounded unless fast maths is on.
void check_precision(const std::vector<std::string> &given, const std::vector<std::string> &own) {
  bool is_fast = false;
  for (const std::string &word : own)
    if (word.starts_with("-ffp-model=") ||
        is_one_of(word, {"-ffast-math", "-fno-fast-math", "-Ofast"}))
      is_fast =
          is_one_of(word, {"-ffast-math", "-Ofast", "-ffp-model=fast", "-ffp-model=aggressive"});
  for (const std::string &word : given)
    if (is_fast && (word.starts_with("-foffload-fp32-prec-") || word == "-fsycl-fp32-prec-sqrt"))
      refuse(word, "fast maths overrides it, so add -fno-fast-math or leave it out");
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
  return word == "-fp-model" || names_processor(word) || find_translation(word);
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
    if (takes_next_word(word) && index + 1 < arguments.size())
      word += "=" + arguments[++index];
    warn_of_other_sub_group_size(word);
    const translation *row = find_translation(word);
    if (row && !row->refusal.empty())
      refuse(word, row->refusal);
    if (names_processor(word) && !row)
      translated.push_back("-march=" + in_lower_case(word.substr(2)));
    else if (!row)
      translated.push_back(word);
    else if (row->own.ends_with('*'))
      translated.push_back(std::string(row->own).replace(row->own.size() - 1, 1,
                                                         word.substr(row->foreign.size() - 1)));
    else if (!row->own.empty())
      translated.emplace_back(row->own);
    else if (word.find("-path=") == std::string::npos)
      targets += architectures_in(word);
  }
  check_precision(arguments, translated);
  if (std::ranges::count(arguments, "-fsycl"))
    translated.emplace_back("-DTANDEM_ONEAPI_INCLUDES");
  if (std::ranges::count(arguments, "-qtbb")) // behind the files that need it
    translated.insert(translated.end(),
                      {"--start-no-unused-arguments", "-ltbb", "--end-no-unused-arguments"});
  arguments = std::move(translated);
  return targets;
}

} // namespace tandem::cli
