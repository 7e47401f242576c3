// What AMD's processors have, by the name of one or of a target for several.
#pragma once

#include <cstdint>
#include <string_view>

namespace tandem {

/// The size of the wavefronts that its matrix units serve; zero if it has none.
constexpr uint32_t amd_matrix_lanes(std::string_view name) {
  if (name.starts_with("gfx11") || name.starts_with("gfx12"))
    return 32;
  const bool is_cdna = name == "gfx908" || name == "gfx90a" || name == "gfx942" ||
                       name == "gfx950" || name == "gfx9-4-generic";
  return is_cdna ? 64 : 0;
}

} // namespace tandem
