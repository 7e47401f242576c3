#pragma once

#include <cstdint>

namespace tandem::ggml::tuned {

/// The powers of two that bring numbers up to `peak` into the range of f16, and back.
struct range_scale {
  float into_f16;
  float back;

  explicit range_scale(float peak) {
    const std::uint32_t exponent = __builtin_bit_cast(std::uint32_t, peak) >> 23;
    const std::uint32_t bounded = exponent < 14 ? 14 : exponent;
    into_f16 = __builtin_bit_cast(float, (267 - bounded) << 23);
    back = __builtin_bit_cast(float, (bounded - 13) << 23);
  }
};

} // namespace tandem::ggml::tuned
