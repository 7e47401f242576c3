// Reads facts from a kernel's SPIR-V.
#pragma once

#include <cstdint>
#include <string>

namespace tandem::driver {

bool calls_printf(const std::string &code);

struct sub_group_use {
  uint32_t size; // zero if the lanes of a sub-group never meet
  bool votes;
  bool diverges; // see TANDEM_SPIRV_SUB_GROUPS_DIVERGE
};

sub_group_use find_sub_group_use(const std::string &code);

} // namespace tandem::driver
