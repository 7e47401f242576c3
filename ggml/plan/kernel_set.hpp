// Which kernels a device gets. Each set has those before it.
#pragma once

#include <array>
#include <cstdint>

namespace tandem::ggml {

enum class kernel_set : uint8_t {
  general,  ///< One node at a time, in f32.
  portable, ///< Integer matmuls and native tiles, for any GPU.
  fused,    ///< Row kernels, scans, prologues and epilogues, for sub-groups of 32.
  tuned,    ///< Matmuls and attention on tensor cores.
};

inline const char *name_of(kernel_set kernels) {
  constexpr std::array names{"general", "portable", "fused", "tuned"};
  return names.at(static_cast<uint8_t>(kernels));
}

} // namespace tandem::ggml
