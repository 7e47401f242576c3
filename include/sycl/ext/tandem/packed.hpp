// Arithmetic on several small numbers in one 32-bit word.
#pragma once

#include <sycl/ext/tandem/detail/ptx.hpp>

#include <cstdint>

namespace sycl::ext::tandem {

/// Two half-precision numbers, the first in the low bits.
struct half_pair {
  std::uint32_t bits;

  [[nodiscard]] float operator[](int which) const {
    return __builtin_bit_cast(_Float16, static_cast<std::uint16_t>(bits >> 16 * which));
  }
};

namespace detail {

inline bool has_vulkan_half_pairs() {
  return __tandem_target() == TANDEM_TARGET_VULKAN && __tandem_has_half_pairs() != 0;
}

inline bool can_multiply_add_halves() {
  return __tandem_target() == TANDEM_TARGET_AMDGCN || has_vulkan_half_pairs();
}

} // namespace detail

/// Rounds to nearest.
inline half_pair pack_halves(float first, float second) {
  half_pair pair;
  if (TANDEM_PTX_FROM(80)) {
    TANDEM_PURE_PTX("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair.bits) : "r"(second), "r"(first));
    return pair;
  }
  if (detail::has_vulkan_half_pairs())
    return {__tandem_pack_halves(first, second)};
  const std::uint32_t low = __builtin_bit_cast(std::uint16_t, static_cast<_Float16>(first));
  const std::uint32_t high = __builtin_bit_cast(std::uint16_t, static_cast<_Float16>(second));
  return {low | high << 16};
}

inline half_pair operator-(half_pair a, half_pair b) {
  constexpr std::uint32_t minus_ones = 0xbc00bc00;
  if (detail::can_multiply_add_halves())
    return {__tandem_multiply_add_halves(b.bits, minus_ones, a.bits)};
  if (!TANDEM_PTX_FROM(53))
    return pack_halves(a[0] - b[0], a[1] - b[1]);
  half_pair difference;
  TANDEM_PURE_PTX("sub.rn.f16x2 %0, %1, %2;" : "=r"(difference.bits) : "r"(a.bits), "r"(b.bits));
  return difference;
}

inline half_pair operator*(half_pair a, half_pair b) {
  constexpr std::uint32_t negative_zeros = 0x80008000;
  if (detail::can_multiply_add_halves())
    return {__tandem_multiply_add_halves(a.bits, b.bits, negative_zeros)};
  if (!TANDEM_PTX_FROM(53))
    return pack_halves(a[0] * b[0], a[1] * b[1]);
  half_pair product;
  TANDEM_PURE_PTX("mul.rn.f16x2 %0, %1, %2;" : "=r"(product.bits) : "r"(a.bits), "r"(b.bits));
  return product;
}

/// a * b + c, with the product not rounded.
inline half_pair multiply_add(half_pair a, half_pair b, half_pair c) {
  if (detail::can_multiply_add_halves())
    return {__tandem_multiply_add_halves(a.bits, b.bits, c.bits)};
  if (!TANDEM_PTX_FROM(53))
    return pack_halves(a[0] * b[0] + c[0], a[1] * b[1] + c[1]);
  half_pair sum;
  TANDEM_PURE_PTX("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(sum.bits) : "r"(a.bits), "r"(b.bits),
                  "r"(c.bits));
  return sum;
}

/// (value & mask) ^ flip, as one instruction even when both are constants.
inline std::uint32_t mask_and_flip(std::uint32_t value, std::uint32_t mask, std::uint32_t flip) {
  if (!TANDEM_PTX_FROM(50))
    return (value & mask) ^ flip;
  std::uint32_t result;
  TANDEM_PURE_PTX("lop3.b32 %0, %1, %2, %3, 0x6a;" : "=r"(result) : "r"(value), "r"(mask),
                  "r"(flip));
  return result;
}

/// Byte i of the result is the one of the eight in `low` and `high` that nibble i of `selector`
/// names. Those four nibbles must be below 8; the rest of `selector` is ignored.
inline std::uint32_t permute_bytes(std::uint32_t low, std::uint32_t high, std::uint32_t selector) {
  std::uint32_t result = 0;
  if (TANDEM_PTX_FROM(20)) {
    TANDEM_PURE_PTX("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
    return result;
  }
  const std::uint64_t bytes = std::uint64_t{high} << 32 | low;
  for (int i = 0; i < 4; ++i)
    result |= static_cast<std::uint32_t>(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

/// Each byte becomes 0xff if its top bit is set, and otherwise zero.
inline std::uint32_t spread_signs(std::uint32_t bytes) {
  if (!TANDEM_PTX_FROM(20))
    return (bytes >> 7 & 0x01010101) * 0xff;
  std::uint32_t result;
  TANDEM_PURE_PTX("prmt.b32 %0, %1, 0, 0xba98;" : "=r"(result) : "r"(bytes));
  return result;
}

/// `sum` plus the dot product of two words of four signed bytes.
inline std::int32_t dot_bytes(std::uint32_t a, std::uint32_t b, std::int32_t sum) {
  if (TANDEM_PTX_FROM(61)) {
    TANDEM_PURE_PTX("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
  }
  if (__tandem_target() == TANDEM_TARGET_VULKAN || __tandem_target() == TANDEM_TARGET_AMDGCN ||
      __tandem_target() == TANDEM_TARGET_CPU)
    return sum + __tandem_dot_bytes(a, b);
  for (int i = 0; i < 32; i += 8)
    sum += static_cast<std::int8_t>(a >> i) * static_cast<std::int8_t>(b >> i);
  return sum;
}

/// The largest of the values of a sub-group of 32, whose lanes all call this.
inline std::uint32_t largest_in_sub_group(std::uint32_t value) {
  if (TANDEM_PTX_FROM(80)) {
    TANDEM_PTX("redux.sync.max.u32 %0, %0, 0xffffffff;" : "+r"(value));
    return value;
  }
  for (std::uint32_t step = 1; step < 32; step *= 2)
    value = __builtin_elementwise_max(value, __tandem_shuffle_xor(value, step));
  return value;
}

} // namespace sycl::ext::tandem
