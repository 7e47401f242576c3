#include "host/settings.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <utility>

namespace tandem::ggml {
namespace {

namespace table = tandem::settings;

// The first choice is the default.
template <class Value>
Value choose(const setting &which, std::initializer_list<std::pair<const char *, Value>> choices) {
  std::string value;
  for (const std::string &item : read_list(which))
    value.append(value.empty() ? "" : ",").append(item);
  std::string known;
  for (const auto &[word, meaning] : choices) {
    if (value.empty() || value == word)
      return meaning;
    known.append(known.empty() ? "" : ", ").append(word);
  }
  throw std::invalid_argument(text(which.name, " is \"", value, "\"; use one of ", known));
}

std::optional<bool> switch_if_set(const setting &which) {
  return read_list(which).empty() ? std::nullopt : std::optional(read_switch(which));
}

} // namespace

settings read_settings() {
  const auto named = [](kernel_set kernels) { return std::pair(name_of(kernels), kernels); };
  return {.kernels =
              choose<std::optional<kernel_set>>(table::ggml_kernels, {{"auto", std::nullopt},
                                                                      named(kernel_set::general),
                                                                      named(kernel_set::portable),
                                                                      named(kernel_set::fused),
                                                                      named(kernel_set::tuned)}),
          .uses_matrix_units = switch_if_set(table::ggml_matrix_units),
          .uses_int8 = switch_if_set(table::ggml_int8),
          .report = choose<plan_report>(table::ggml_plan, {{"0", plan_report::none},
                                                           {"1", plan_report::steps},
                                                           {"times", plan_report::times},
                                                           {"off", plan_report::none},
                                                           {"on", plan_report::steps},
                                                           {"no", plan_report::none},
                                                           {"yes", plan_report::steps},
                                                           {"false", plan_report::none},
                                                           {"true", plan_report::steps}}),
          .offloads = switch_if_set(table::ggml_offload),
          .serves_any_version = read_switch(table::ggml_any_version),
          .names_devices = !read_list(table::devices).empty()};
}

} // namespace tandem::ggml
