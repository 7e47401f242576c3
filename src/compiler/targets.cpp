#include "compiler/targets.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace tandem::compiler {
namespace {

// A driver refuses PTX newer than itself, so each target has the oldest version that serves it.
// Taking the address of a kernel's parameter needs 7.7.
constexpr auto known_targets = std::to_array<target>({
    {"cpu", TANDEM_TARGET_CPU},
    {"sm_75", TANDEM_TARGET_PTX, 75, false, 77},
    {"sm_80", TANDEM_TARGET_PTX, 80, false, 78},
    {"sm_86", TANDEM_TARGET_PTX, 86, false, 78},
    {"sm_87", TANDEM_TARGET_PTX, 87, false, 78},
    {"sm_89", TANDEM_TARGET_PTX, 89, false, 78},
    {"sm_90", TANDEM_TARGET_PTX, 90, false, 80},
    {"sm_90a", TANDEM_TARGET_PTX, 90, true, 80},
    {"sm_100", TANDEM_TARGET_PTX, 100, false, 86},
    {"sm_100a", TANDEM_TARGET_PTX, 100, true, 86},
    {"sm_120", TANDEM_TARGET_PTX, 120, false, 87},
    {"sm_120a", TANDEM_TARGET_PTX, 120, true, 87},
    {"spirv", TANDEM_TARGET_SPIRV},
});

std::vector<std::string> split_names(std::string_view list) {
  std::vector<std::string> names(1);
  for (const unsigned char character : list) {
    if (character == ',' || std::isspace(character))
      names.emplace_back();
    else
      names.back() += static_cast<char>(std::tolower(character));
  }
  std::erase(names, "");
  return names;
}

bool contains(const std::vector<std::string> &names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::string check_names(const std::vector<std::string> &names) {
  const std::string choices =
      "; choose from " + join_names({known_targets.begin(), known_targets.end()}) + ",ptx";
  if (names.empty())
    return "the list of targets is empty" + choices;
  const auto bad = std::find_if(names.begin(), names.end(), [](const std::string &name) {
    return name != "ptx" && std::none_of(known_targets.begin(), known_targets.end(),
                                         [&](const target &known) { return known.name == name; });
  });
  if (bad == names.end())
    return "";
  return bad->starts_with("gfx") ? "the target '" + *bad + "' is not supported yet" + choices
                                 : "unknown target '" + *bad + "'" + choices;
}

} // namespace

target_list parse_build_targets(std::string_view list) {
  const std::vector<std::string> names = split_names(list);
  target_list result{{}, check_names(names)};
  for (const target &known : known_targets)
    if (contains(names, known.name) || (known.name == "sm_75" && contains(names, "ptx")))
      result.targets.push_back(known);
  return result;
}

target_list select_targets(const std::vector<target> &build, std::string_view list) {
  const std::vector<std::string> names = split_names(list);
  target_list result{{}, check_names(names)};
  for (const target &built : build)
    if (contains(names, built.name) ||
        (built.family == TANDEM_TARGET_PTX && contains(names, "ptx")))
      result.targets.push_back(built);
  return result;
}

std::string join_names(const std::vector<target> &targets) {
  std::string names;
  for (const target &each : targets)
    names.append(names.empty() ? "" : ",").append(each.name);
  return names;
}

} // namespace tandem::compiler
