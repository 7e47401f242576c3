#pragma once

#include "format/octets.hpp"

namespace tandem::ggml {

struct q2_0 : octet_format {
  static constexpr element_type type = element_type::q2_0;
  static constexpr int block_weights = 64;
  static constexpr int block_bytes = 18;

  static float weight(const std::uint8_t *block, int octet, int place) {
    const auto code = static_cast<int>(short_at(block + 2 + 2 * octet) >> 2 * place & 3);
    return half_at(block) * static_cast<float>(code - 1);
  }
};

} // namespace tandem::ggml
