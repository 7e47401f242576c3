// Products of half-precision tiles that a sub-group of 32 holds in registers.
//
// All 32 lanes call each function together, in a kernel with reqd_sub_group_size(32). The layout is
// the same on every device. With `row = lane / 4` and `pair = lane % 4`, a lane's share of an 8x8
// block is the elements (row, 2 * pair) and (row, 2 * pair + 1).
#pragma once

#include <sycl/ext/tandem/packed.hpp>

#include <cstddef>
#include <cstdint>

namespace sycl::ext::tandem {

/// What the 16 bits of a tile's elements mean. Only products care.
enum class tile_number : std::uint8_t { half, bfloat16 };

/// 16x16, as the blocks upper left, lower left, upper right and lower right.
struct left_tile {
  half_pair block[4];
};

/// 16x8, held transposed: the blocks of its rows 0 to 7 and 8 to 15.
struct right_tile {
  half_pair block[2];
};

/// 16x8: this lane's two elements of the upper block, then those of the lower one.
struct sum_tile {
  float element[4];
};

namespace detail {

inline half_pair pair_of_lane(half_pair pair, std::uint32_t lane) {
  return {__tandem_shuffle(pair.bits, lane)};
}

template <tile_number Number> float value_of(half_pair pair, int which) {
  if (Number == tile_number::half)
    return pair[which];
  return __builtin_bit_cast(float, pair.bits >> 16 * which << 16);
}

template <tile_number Number> float dot(half_pair a, half_pair b) {
  return value_of<Number>(a, 0) * value_of<Number>(b, 0) +
         value_of<Number>(a, 1) * value_of<Number>(b, 1);
}

template <tile_number Number>
void portable_multiply_add(sum_tile &sum, const left_tile &left, const right_tile &right) {
  const std::uint32_t lane = __tandem_lane();
  for (std::uint32_t i = 0; i < 8; ++i) {
    const std::uint32_t side = i / 4;
    const std::uint32_t row_lane = lane / 4 * 4 + i % 4;
    const std::uint32_t column_lane = lane % 4 * 8 + i % 4;
    const half_pair upper = pair_of_lane(side == 0 ? left.block[0] : left.block[2], row_lane);
    const half_pair lower = pair_of_lane(side == 0 ? left.block[1] : left.block[3], row_lane);
    const half_pair mine = side == 0 ? right.block[0] : right.block[1];
    const half_pair even = pair_of_lane(mine, column_lane);
    const half_pair odd = pair_of_lane(mine, column_lane + 4);
    sum.element[0] += dot<Number>(upper, even);
    sum.element[1] += dot<Number>(upper, odd);
    sum.element[2] += dot<Number>(lower, even);
    sum.element[3] += dot<Number>(lower, odd);
  }
}

/// Turing has only the product of depth 8.
inline void multiply_add_half_depth(sum_tile &sum, half_pair upper, half_pair lower,
                                    half_pair right) {
  float (&d)[4] = sum.element;
  TANDEM_PTX("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
             "{%0, %1, %2, %3};" : "+r"(d[0]),
             "+r"(d[1]), "+r"(d[2]), "+r"(d[3]) : "r"(upper.bits), "r"(lower.bits),
             "r"(right.bits));
}

/// The halves of the row that another lane points to.
inline const std::uint16_t *row_of_lane(const void *row, std::uint32_t lane) {
  const auto mine = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(row));
  const auto distance = static_cast<std::int32_t>(__tandem_shuffle(mine, lane) - mine);
  return reinterpret_cast<const std::uint16_t *>(static_cast<const char *>(row) + distance);
}

} // namespace detail

/// sum += left * right
template <tile_number Number = tile_number::half>
void multiply_add(sum_tile &sum, const left_tile &left, const right_tile &right) {
#define TANDEM_MMA(type)                                                                           \
  TANDEM_PTX("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 {%0, %1, %2, %3}, "      \
             "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" : "+r"(d[0]),                         \
             "+r"(d[1]), "+r"(d[2]), "+r"(d[3]) : "r"(left.block[0].bits),                         \
             "r"(left.block[1].bits), "r"(left.block[2].bits), "r"(left.block[3].bits),            \
             "r"(right.block[0].bits), "r"(right.block[1].bits))
  if (TANDEM_PTX_FROM(80)) {
    float (&d)[4] = sum.element;
    // NOLINTNEXTLINE(bugprone-branch-clone): the check does not read PTX
    if constexpr (Number == tile_number::half)
      TANDEM_MMA("f16");
    else
      TANDEM_MMA("bf16");
  } else if (TANDEM_PTX_FROM(75) && Number == tile_number::half) {
    detail::multiply_add_half_depth(sum, left.block[0], left.block[1], right.block[0]);
    detail::multiply_add_half_depth(sum, left.block[2], left.block[3], right.block[1]);
  } else {
    detail::portable_multiply_add<Number>(sum, left, right);
  }
#undef TANDEM_MMA
}

/// Transposes an 8x8 block.
inline half_pair transpose(half_pair block) {
  if (TANDEM_PTX_FROM(80)) {
    half_pair result;
    TANDEM_PTX(
        "movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(result.bits) : "r"(block.bits));
    return result;
  }
  const std::uint32_t lane = __tandem_lane();
  const std::uint32_t source = lane % 4 * 8 + lane / 8;
  const std::uint32_t first = __tandem_shuffle(block.bits, source);
  const std::uint32_t second = __tandem_shuffle(block.bits, source + 4);
  return {permute_bytes(first, second, lane / 4 % 2 == 0 ? 0x5410 : 0x7632)};
}

/// Reads four 8x8 blocks from local memory. Lane `8 * b + r` points to the 16 aligned bytes of row
/// `r` of block `b`.
inline void load_blocks(half_pair (&blocks)[4], const void *row) {
  if (TANDEM_PTX_FROM(75)) {
    TANDEM_PTX(
        "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(blocks[0].bits),
        "=r"(blocks[1].bits), "=r"(blocks[2].bits),
        "=r"(blocks[3].bits) : "r"(detail::local_address(row)) : "memory");
    return;
  }
  const std::uint32_t lane = __tandem_lane();
  for (std::uint32_t b = 0; b < 4; ++b)
    __builtin_memcpy(&blocks[b],
                     detail::row_of_lane(row, 8 * b + lane / 4) + std::size_t{lane % 4} * 2, 4);
}

/// As `load_blocks`, with each block transposed.
inline void load_transposed_blocks(half_pair (&blocks)[4], const void *row) {
  if (TANDEM_PTX_FROM(75)) {
    TANDEM_PTX("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(
                   blocks[0].bits),
               "=r"(blocks[1].bits), "=r"(blocks[2].bits),
               "=r"(blocks[3].bits) : "r"(detail::local_address(row)) : "memory");
    return;
  }
  load_blocks(blocks, row);
  for (half_pair &block : blocks)
    block = transpose(block);
}

} // namespace sycl::ext::tandem
