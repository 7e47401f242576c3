#include "driver/hip/architecture.hpp"

#include "driver/hip/api.hpp"

namespace tandem::driver::hip {

std::vector<std::string> targets_for(const std::string &processor, int version) {
  struct family {
    std::string_view generic_target, members;
  };
  static constexpr family families[] = {
      {"", " gfx908 gfx90a "},
      {"gfx9-generic", " gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c "},
      {"gfx9-4-generic", " gfx942 gfx950 "},
      {"gfx10-1-generic", " gfx1010 gfx1011 gfx1012 gfx1013 "},
      {"gfx10-3-generic", " gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 "},
      {"gfx11-generic", " gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 "},
      {"gfx12-generic", " gfx1200 gfx1201 "}};
  const std::string word = " " + processor + " ";
  for (const auto &[generic_target, members] : families) {
    if (members.find(word) == std::string_view::npos)
      continue;
    if (generic_target.empty() || version < version_number(6, 4))
      return {processor};
    return {processor, std::string(generic_target)};
  }
  return {};
}

} // namespace tandem::driver::hip
