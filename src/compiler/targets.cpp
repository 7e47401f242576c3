#include "compiler/targets.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace tandem::compiler {
namespace {

// A driver refuses PTX newer than itself, so each target has the oldest version that serves it.
// Taking the address of a kernel's parameter needs 7.7.
constexpr auto other_targets = std::to_array<target>({
    {"cpu", TANDEM_TARGET_CPU},
    {.name = "cpu-basic", .family = TANDEM_TARGET_CPU, .vector_sets = 1},
    {.name = "cpu-scalar", .family = TANDEM_TARGET_CPU, .vector_sets = 0},
    {"sm_60", TANDEM_TARGET_PTX, 60, false, 77},
    {"sm_61", TANDEM_TARGET_PTX, 61, false, 77},
    {"sm_70", TANDEM_TARGET_PTX, 70, false, 77},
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
    {"vulkan", TANDEM_TARGET_VULKAN},
});

constexpr auto amd_processors = std::to_array<std::string_view>(
    {"gfx900",        "gfx902",       "gfx904",         "gfx906",          "gfx908",
     "gfx909",        "gfx90a",       "gfx90c",         "gfx942",          "gfx950",
     "gfx1010",       "gfx1011",      "gfx1012",        "gfx1013",         "gfx1030",
     "gfx1031",       "gfx1032",      "gfx1033",        "gfx1034",         "gfx1035",
     "gfx1036",       "gfx1100",      "gfx1101",        "gfx1102",         "gfx1103",
     "gfx1150",       "gfx1151",      "gfx1152",        "gfx1153",         "gfx1200",
     "gfx1201",       "gfx9-generic", "gfx9-4-generic", "gfx10-1-generic", "gfx10-3-generic",
     "gfx11-generic", "gfx12-generic"});

constexpr auto known_targets = [] {
  std::array<target, other_targets.size() + amd_processors.size()> all{};
  std::ranges::transform(amd_processors, std::ranges::copy(other_targets, all.begin()).out,
                         [](std::string_view name) { return target{name, TANDEM_TARGET_AMDGCN}; });
  return all;
}();

constexpr std::string_view every_amd_family =
    "gfx90a,gfx9-4-generic,gfx10-3-generic,gfx11-generic,gfx12-generic";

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

std::string optional_name(const target &known) { return std::string(known.name) + "?"; }

std::string check_names(const std::vector<std::string> &names) {
  const std::string choices = "; choose from " +
                              join_names({other_targets.begin(), other_targets.end()}) +
                              ",ptx,amdgcn and the likes of gfx90a, gfx1100 and gfx11-generic";
  if (names.empty())
    return "the list of targets is empty" + choices;
  const auto bad = std::find_if(names.begin(), names.end(), [](const std::string &name) {
    return name != "ptx" && name != "amdgcn" &&
           std::none_of(known_targets.begin(), known_targets.end(), [&](const target &known) {
             return known.name == name || optional_name(known) == name;
           });
  });
  return bad == names.end() ? "" : "unknown target '" + *bad + "'" + choices;
}

} // namespace

target_list parse_build_targets(std::string_view list) {
  std::vector<std::string> names = split_names(list);
  target_list result{{}, check_names(names)};
  if (contains(names, "ptx"))
    names.insert(names.end(), {"sm_60", "sm_75"});
  if (contains(names, "amdgcn"))
    std::ranges::move(split_names(every_amd_family), std::back_inserter(names));
  for (target known : known_targets) {
    // Only another of the CPU's can have come before it, and that has its code too.
    if (known.family == TANDEM_TARGET_CPU && !result.targets.empty())
      continue;
    known.is_optional = !contains(names, known.name);
    if (!known.is_optional || contains(names, optional_name(known)))
      result.targets.push_back(known);
  }
  return result;
}

target_list select_targets(const std::vector<target> &build, std::string_view list) {
  std::vector<std::string> names = split_names(list), added;
  for (std::string &name : names)
    if (name.starts_with('+'))
      added.push_back(name.erase(0, 1));
  target_list result{{}, check_names(names)};
  for (const target &known : known_targets)
    if (contains(added, known.name) && std::ranges::count(build, known.name, &target::name) == 0 &&
        std::ranges::count(build, known.family, &target::family) != 0)
      result.targets.push_back(known);
  for (const target &built : build)
    if (contains(names, built.name) ||
        (built.family == TANDEM_TARGET_CPU && contains(names, "cpu")) ||
        (built.family == TANDEM_TARGET_PTX && contains(names, "ptx")) ||
        (built.family == TANDEM_TARGET_AMDGCN && contains(names, "amdgcn")))
      result.targets.push_back(built);
  return result;
}

std::string join_names(const std::vector<target> &targets) {
  std::string names;
  for (const target &each : targets)
    names.append(names.empty() ? "" : ",").append(each.name).append(each.is_optional ? "?" : "");
  return names;
}

} // namespace tandem::compiler
