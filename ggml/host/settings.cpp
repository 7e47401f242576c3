#include "host/settings.hpp"

#include "base/settings.hpp"
#include "base/system.hpp"

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <utility>

namespace tandem::ggml {
namespace {

std::string tidy_value(const char *name) {
  std::string value;
  for (const std::string &item : split_list(environment_variable(name).value_or("")))
    value.append(value.empty() ? "" : ",").append(item);
  return value;
}

// The first choice is the default.
template <class Value>
Value choose(const char *name, std::initializer_list<std::pair<const char *, Value>> choices) {
  const std::string value = tidy_value(name);
  std::string known;
  for (const auto &[word, meaning] : choices) {
    if (value.empty() || value == word)
      return meaning;
    known.append(known.empty() ? "" : ", ").append(word);
  }
  throw std::invalid_argument(std::string(name) + " is \"" + value + "\"; use one of " + known);
}

} // namespace

settings read_settings() {
  return {.kernels =
              choose<kernel_choice>("TANDEM_GGML_KERNELS", {{"auto", kernel_choice::automatic},
                                                            {"general", kernel_choice::general},
                                                            {"tuned", kernel_choice::tuned}}),
          .report = choose<plan_report>("TANDEM_GGML_PLAN", {{"0", plan_report::none},
                                                             {"1", plan_report::steps},
                                                             {"times", plan_report::times},
                                                             {"off", plan_report::none},
                                                             {"on", plan_report::steps},
                                                             {"no", plan_report::none},
                                                             {"yes", plan_report::steps},
                                                             {"false", plan_report::none},
                                                             {"true", plan_report::steps}}),
          .offloads = choose<bool>("TANDEM_GGML_OFFLOAD", {{"0", false},
                                                           {"1", true},
                                                           {"off", false},
                                                           {"on", true},
                                                           {"no", false},
                                                           {"yes", true},
                                                           {"false", false},
                                                           {"true", true}}),
          .names_devices = !tidy_value("TANDEM_DEVICES").empty()};
}

} // namespace tandem::ggml
