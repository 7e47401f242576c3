// Size arithmetic that does not wrap.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>

namespace tandem {

constexpr uint64_t divide_up(uint64_t value, uint64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

/// The caller knows that the result fits.
constexpr uint64_t round_up(uint64_t value, uint64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

constexpr uint64_t subtract_or_zero(uint64_t value, uint64_t less) {
  return value > less ? value - less : 0;
}

/// Empty if the product passes 64 bits.
constexpr std::optional<uint64_t> checked_product(std::initializer_list<uint64_t> factors) {
  uint64_t product = 1;
  bool wrapped = false;
  for (const uint64_t factor : factors) {
    if (factor == 0)
      return 0;
    wrapped |= __builtin_mul_overflow(product, factor, &product);
  }
  return wrapped ? std::nullopt : std::optional(product);
}

} // namespace tandem
