#pragma once

#include "format/octets.hpp"

namespace tandem::ggml {

/// A byte is a fraction of 256 whose digits in base three are weights. Stretches of 32, 16 and 4
/// bytes each give the first digit of all their bytes, then the second, and so on.
struct tq1_0 : octet_format {
  static constexpr element_type type = element_type::tq1_0;
  static constexpr int block_weights = 256;
  static constexpr int block_bytes = 54;

  static float weight(const std::uint8_t *block, int octet, int place) {
    const int byte = octet < 20   ? octet % 4 * 8 + place
                     : octet < 30 ? 32 + octet % 2 * 8 + place
                                  : 48 + place % 4;
    const int digit = octet < 20   ? octet / 4
                      : octet < 30 ? octet / 2 - 10
                                   : octet % 2 * 2 + place / 4;
    const int power = (digit & 1 ? 3 : 1) * (digit & 2 ? 9 : 1) * (digit & 4 ? 81 : 1);
    const int level = ((block[byte] * power & 255) * 3 >> 8) - 1;
    return half_at(block + 52) * static_cast<float>(level);
  }
};

} // namespace tandem::ggml
