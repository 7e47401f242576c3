// Exact products of tiles of bytes that a sub-group of 32 holds in registers.
//
// The tiles are those of matrix.hpp with twice the depth: a block is 8x16, and a lane's word has
// the four elements from (lane / 4, lane % 4 * 4) on, lowest first.
#pragma once

#include <sycl/ext/tandem/detail/ptx.hpp>

#include <cstdint>
#include <type_traits>

namespace sycl::ext::tandem {

/// 16x32 of `std::int8_t` or `std::uint8_t`.
template <class Byte> struct left_byte_tile {
  static_assert(std::is_same_v<Byte, std::int8_t> || std::is_same_v<Byte, std::uint8_t>,
                "a left_byte_tile holds std::int8_t or std::uint8_t");
  std::uint32_t block[4];
};

/// 32x8 signed bytes, held transposed.
struct right_byte_tile {
  std::uint32_t block[2];
};

/// 16x8, laid out as a `sum_tile`. Sums wrap.
struct integer_tile {
  std::int32_t element[4];
};

namespace detail {

/// The 8x8 product of two blocks, as this lane's two elements.
template <class Byte>
void multiply_add_blocks(std::int32_t &even, std::int32_t &odd, std::uint32_t left,
                         std::uint32_t right) {
#define TANDEM_BLOCK_PRODUCT(type)                                                                 \
  TANDEM_PTX("mma.sync.aligned.m8n8k16.row.col.s32." type ".s8.s32 {%0, %1}, {%2}, {%3}, "         \
             "{%0, %1};" : "+r"(even),                                                             \
             "+r"(odd) : "r"(left), "r"(right))
  if (TANDEM_PTX_FROM(75)) {
    // NOLINTNEXTLINE(bugprone-branch-clone): the check does not read PTX
    if constexpr (std::is_signed_v<Byte>)
      TANDEM_BLOCK_PRODUCT("s8");
    else
      TANDEM_BLOCK_PRODUCT("u8");
    return;
  }
#undef TANDEM_BLOCK_PRODUCT
  const auto add = [](std::int32_t &sum, std::uint32_t row, std::uint32_t column) {
    for (int shift = 0; shift < 32; shift += 8)
      __builtin_add_overflow(
          sum, static_cast<Byte>(row >> shift) * static_cast<std::int8_t>(column >> shift), &sum);
  };
  const std::uint32_t lane = __tandem_lane();
#pragma nounroll
  for (std::uint32_t i = 0; i < 4; ++i) {
    const std::uint32_t row = __tandem_shuffle(left, lane / 4 * 4 + i);
    add(even, row, __tandem_shuffle(right, lane % 4 * 8 + i));
    add(odd, row, __tandem_shuffle(right, lane % 4 * 8 + 4 + i));
  }
}

} // namespace detail

/// sum += left * right
template <class Byte>
void multiply_add(integer_tile &sum, const left_byte_tile<Byte> &left,
                  const right_byte_tile &right) {
  std::int32_t (&d)[4] = sum.element;
#define TANDEM_TILE_PRODUCT(type)                                                                  \
  TANDEM_PTX("mma.sync.aligned.m16n8k32.row.col.s32." type ".s8.s32 {%0, %1, %2, %3}, "            \
             "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" : "+r"(d[0]),                         \
             "+r"(d[1]), "+r"(d[2]), "+r"(d[3]) : "r"(left.block[0]), "r"(left.block[1]),          \
             "r"(left.block[2]), "r"(left.block[3]), "r"(right.block[0]), "r"(right.block[1]))
  if (TANDEM_PTX_FROM(80)) {
    // NOLINTNEXTLINE(bugprone-branch-clone): the check does not read PTX
    if constexpr (std::is_signed_v<Byte>)
      TANDEM_TILE_PRODUCT("s8");
    else
      TANDEM_TILE_PRODUCT("u8");
    return;
  }
#undef TANDEM_TILE_PRODUCT
#pragma unroll
  for (int b = 0; b < 4; ++b)
    detail::multiply_add_blocks<Byte>(d[b % 2 * 2], d[b % 2 * 2 + 1], left.block[b],
                                      right.block[b / 2]);
}

/// The same over the first or the second 16 of the depth, for a `half` of 0 or 1.
template <class Byte>
void multiply_add_half(integer_tile &sum, const left_byte_tile<Byte> &left,
                       const right_byte_tile &right, std::uint32_t half) {
  std::int32_t (&d)[4] = sum.element;
  const std::uint32_t upper = left.block[half == 0 ? 0 : 2], lower = left.block[half == 0 ? 1 : 3];
#define TANDEM_HALF_PRODUCT(type)                                                                  \
  TANDEM_PTX("mma.sync.aligned.m16n8k16.row.col.s32." type ".s8.s32 {%0, %1, %2, %3}, "            \
             "{%4, %5}, {%6}, {%0, %1, %2, %3};" : "+r"(d[0]),                                     \
             "+r"(d[1]), "+r"(d[2]), "+r"(d[3]) : "r"(upper), "r"(lower), "r"(right.block[half]))
  if (TANDEM_PTX_FROM(80)) {
    // NOLINTNEXTLINE(bugprone-branch-clone): the check does not read PTX
    if constexpr (std::is_signed_v<Byte>)
      TANDEM_HALF_PRODUCT("s8");
    else
      TANDEM_HALF_PRODUCT("u8");
    return;
  }
#undef TANDEM_HALF_PRODUCT
  detail::multiply_add_blocks<Byte>(d[0], d[1], upper, right.block[half]);
  detail::multiply_add_blocks<Byte>(d[2], d[3], lower, right.block[half]);
}

} // namespace sycl::ext::tandem
