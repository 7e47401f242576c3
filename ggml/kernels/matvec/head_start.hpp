// Memory would rest between two kernels that cannot overlap. So as a matvec ends, it asks the cache
// for some of the next one's weights.
#pragma once

#include <cstdint>

namespace tandem::ggml::tuned {

/// Each sub-group takes one piece of each matrix, so that all groups of the next kernel gain alike.
struct head_start {
  static constexpr std::uint32_t max_matrices = 4;
  static constexpr std::uint32_t line = 128;

  struct pieces {
    const std::uint8_t *first;
    std::uint32_t stride;
    std::uint32_t bytes; ///< of each
  };

  pieces matrices[max_matrices];
  std::uint32_t count;
};

} // namespace tandem::ggml::tuned
