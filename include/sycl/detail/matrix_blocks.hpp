// A matrix of any size that a sub-group holds in registers, and products of such.
//
// It is cut into blocks of 8x8, and padded with zeros. A block is 32 pairs of neighbours in a row.
// Lane `l` of `w` holds the pairs l, l + w and so on, each in a *slot*; with 32 lanes that is the
// layout of ext/tandem/matrix.hpp. Slots that a lane does not need are optimised away.
#pragma once

#include <sycl/detail/shuffle.hpp>
#include <sycl/ext/oneapi/bfloat16.hpp>
#include <sycl/ext/tandem/matrix.hpp>

namespace sycl::detail {

inline constexpr std::uint32_t block_slots = 4;

/// The lanes of a wider sub-group beyond these hold nothing.
inline std::uint32_t matrix_lanes() {
  const std::uint32_t width = __tandem_sub_group_width();
  if (width < 32 / block_slots)
    __builtin_trap();
  return width < 32 ? width : 32;
}

template <class T> struct alignas(2 * sizeof(T)) element_pair {
  T element[2];
};

template <class T, std::size_t Rows, std::size_t Columns> struct matrix_blocks {
  static constexpr std::uint32_t down = (Rows + 7) / 8, across = (Columns + 7) / 8;

  /// Calls `visit(index, row, column)` for each element that this lane holds.
  template <class Visitor> static void for_each(const Visitor &visit) {
    const std::uint32_t lanes = matrix_lanes(), lane = __tandem_lane();
    if (__tandem_sub_group_width() > 32 && lane >= 32)
      return;
#pragma unroll
    for (std::uint32_t index = 0; index < down * across * block_slots * 2; ++index) {
      const std::uint32_t block = index / 2 / block_slots, first = index / 2 % block_slots * lanes;
      const std::uint32_t row = block / across * 8 + (first + lane) / 4;
      const std::uint32_t column = block % across * 8 + lane % 4 * 2 + index % 2;
      if (first < 32 && (Rows % 8 == 0 || row < Rows) && (Columns % 8 == 0 || column < Columns))
        visit(index, row, column);
    }
  }

  T &operator[](std::uint32_t index) { return pairs[index / 2].element[index % 2]; }
  const T &operator[](std::uint32_t index) const { return pairs[index / 2].element[index % 2]; }

  element_pair<T> &pair(std::uint32_t row, std::uint32_t column, std::uint32_t slot) {
    return pairs[(row * across + column) * block_slots + slot];
  }
  /// Zeros beyond the last block.
  element_pair<T> pair(std::uint32_t row, std::uint32_t column, std::uint32_t slot) const {
    return row < down && column < across ? pairs[(row * across + column) * block_slots + slot]
                                         : element_pair<T>{};
  }

  element_pair<T> pairs[down * across * block_slots] = {};
};

template <class Factor, std::size_t M, std::size_t N, std::size_t K>
void multiply_on_tiles(matrix_blocks<float, M, N> &sums, const matrix_blocks<Factor, M, K> &a,
                       const matrix_blocks<Factor, K, N> &b) {
  namespace tiles = ext::tandem;
  constexpr auto number =
      std::is_same_v<Factor, half> ? tiles::tile_number::half : tiles::tile_number::bfloat16;
  const auto bits = [](element_pair<Factor> pair) {
    return sycl::bit_cast<tiles::half_pair>(pair);
  };
#pragma unroll
  for (std::uint32_t k = 0; k < a.across; k += 2) {
#pragma unroll
    for (std::uint32_t j = 0; j < b.across; ++j) {
      const tiles::right_tile right{
          {tiles::transpose(bits(b.pair(k, j, 0))), tiles::transpose(bits(b.pair(k + 1, j, 0)))}};
#pragma unroll
      for (std::uint32_t i = 0; i < a.down; i += 2) {
        element_pair<float> spare{};
        auto &upper = sums.pair(i, j, 0).element;
        auto &lower = (i + 1 < a.down ? sums.pair(i + 1, j, 0) : spare).element;
        tiles::sum_tile sum{{upper[0], upper[1], lower[0], lower[1]}};
        tiles::multiply_add<number>(sum,
                                    {{bits(a.pair(i, k, 0)), bits(a.pair(i + 1, k, 0)),
                                      bits(a.pair(i, k + 1, 0)), bits(a.pair(i + 1, k + 1, 0))}},
                                    right);
        for (int side = 0; side < 2; ++side) {
          upper[side] = sum.element[side];
          lower[side] = sum.element[2 + side];
        }
      }
    }
  }
}

/// Adds the products with columns `2 * step` and the next of the blocks in column `k` of `a`.
template <class Sum, class A, class B, std::size_t M, std::size_t N, std::size_t K>
void multiply_pair_of_columns(matrix_blocks<Sum, M, N> &sums, const matrix_blocks<A, M, K> &a,
                              const matrix_blocks<B, K, N> &b, std::uint32_t k,
                              std::uint32_t step) {
  const std::uint32_t lanes = matrix_lanes(), lane = __tandem_lane();
  element_pair<B> rows[(N + 7) / 8][2];
#pragma unroll
  for (std::uint32_t j = 0; j < b.across; ++j) {
    element_pair<B> own = b.pair(k, j, 0);
#pragma unroll
    for (std::uint32_t slot = 1; slot < block_slots; ++slot) // an index would need memory
      if (slot * lanes < 32 && slot * lanes <= 8 * step)
        own = b.pair(k, j, slot);
    for (std::uint32_t side = 0; side < 2; ++side)
      rows[j][side] = shuffle(own, (8 * step + 4 * side + lane % 4) & (lanes - 1));
  }
#pragma unroll
  for (std::uint32_t place = 0; place < a.down * block_slots; ++place) {
    const std::uint32_t i = place / block_slots, slot = place % block_slots;
    if (slot * lanes >= 32)
      continue;
    const element_pair<A> left = shuffle(a.pair(i, k, slot), lane / 4 * 4 + step);
#pragma unroll
    for (std::uint32_t j = 0; j < 2 * b.across; ++j)
      sums.pair(i, j / 2, slot).element[j % 2] +=
          Sum(left.element[0]) * Sum(rows[j / 2][0].element[j % 2]) +
          Sum(left.element[1]) * Sum(rows[j / 2][1].element[j % 2]);
  }
}

/// sums += a * b
template <class Sum, class A, class B, std::size_t M, std::size_t N, std::size_t K>
void multiply_blocks(matrix_blocks<Sum, M, N> &sums, const matrix_blocks<A, M, K> &a,
                     const matrix_blocks<B, K, N> &b) {
  constexpr bool is_half = std::is_same_v<A, half>;
  if constexpr (std::is_same_v<A, B> && std::is_same_v<Sum, float> &&
                (is_half || std::is_same_v<A, ext::oneapi::bfloat16>)) {
    if (TANDEM_PTX_FROM(is_half ? 75U : 80U) && matrix_lanes() == 32)
      return multiply_on_tiles(sums, a, b);
  }
#pragma unroll
  for (std::uint32_t k = 0; k < a.across; ++k) {
#pragma nounroll
    for (std::uint32_t step = 0; step < 4; ++step)
      multiply_pair_of_columns(sums, a, b, k, step);
  }
}

} // namespace sycl::detail
