// Products of half-precision tiles on the matrix units of any vendor, in the shape that those have.
//
// All lanes of a sub-group call each function together, with the same pointers and strides, in a
// kernel with reqd_sub_group_size(Lanes). Pointers are into local memory. They, and the strides,
// which count elements, are multiples of 16 bytes.
#pragma once

#include <sycl/ext/tandem/matrix.hpp>

namespace sycl::ext::tandem {

/// Sums that a sub-group holds. Which lane has which element differs from device to device, but not
/// from tile to tile.
template <std::uint32_t Lanes> struct native_tile {
  static_assert(Lanes == 8 || Lanes == 16 || Lanes == 32 || Lanes == 64,
                "a native_tile has 8, 16, 32 or 64 lanes");
  static constexpr std::uint32_t rows = Lanes >= 32 ? 16 : 8;
  static constexpr std::uint32_t columns = Lanes >= 16 ? 16 : 8;
  static constexpr std::uint32_t depth = 16;
  static constexpr std::uint32_t share = rows * columns / Lanes;

  float element[share];
};

namespace detail {

inline bool has_tile_builtins() { return __tandem_target() >= TANDEM_TARGET_SPIRV; }

struct tile_place {
  std::uint32_t row, column;
};

/// With 32 lanes, it is that in two `sum_tile` side by side.
template <std::uint32_t Lanes> tile_place place_in_tile(std::uint32_t element) {
  constexpr std::uint32_t columns = native_tile<Lanes>::columns;
  const std::uint32_t lane = __tandem_lane();
  if (Lanes == 32)
    return {lane / 4 + element / 2 % 2 * 8, element / 4 * 8 + lane % 4 * 2 + element % 2};
  return {lane / columns * native_tile<Lanes>::share + element, lane % columns};
}

template <std::uint32_t Lanes>
void multiply_add_one_by_one(native_tile<Lanes> &sums, const std::uint16_t *left,
                             const std::uint16_t *right, std::uint32_t stride) {
#pragma unroll
  for (std::uint32_t i = 0; i < sums.share; ++i) {
    const auto [row, column] = place_in_tile<Lanes>(i);
#pragma nounroll
    for (std::uint32_t k = 0; k < sums.depth; ++k)
      sums.element[i] +=
          half_pair{left[row * stride + k]}[0] * half_pair{right[column * stride + k]}[0];
  }
}

template <std::uint32_t Down, std::uint32_t Across>
void multiply_add_with_mma(native_tile<32> (&sums)[Down][Across], const std::uint16_t *left,
                           const std::uint16_t *right, std::uint32_t stride) {
  const std::uint32_t lane = __tandem_lane(), own = lane % 16 * stride + lane / 16 * 8;
  left_tile columns[Across];
#pragma unroll
  for (std::uint32_t across = 0; across < Across; ++across)
    load_blocks(columns[across].block, right + (across * 16 * stride + own));
#pragma unroll
  for (std::uint32_t down = 0; down < Down; ++down) {
    left_tile rows;
    load_blocks(rows.block, left + (down * 16 * stride + own));
#pragma unroll
    for (std::uint32_t i = 0; i < 2 * Across; ++i) {
      float *own_sums = &sums[down][i / 2].element[i % 2 * 4];
      const half_pair *blocks = &columns[i / 2].block[i % 2];
      sum_tile side{{own_sums[0], own_sums[1], own_sums[2], own_sums[3]}};
      multiply_add(side, rows, {{blocks[0], blocks[2]}});
      __builtin_memcpy(own_sums, &side, sizeof side);
    }
  }
}

} // namespace detail

/// Reads a tile row by row. With a stride of zero, every row is the same.
template <std::uint32_t Lanes>
void load_tile(native_tile<Lanes> &tile, const float *first, std::uint32_t stride) {
  if (detail::has_tile_builtins())
    return __tandem_tile_load(tile.element, first, stride);
#pragma unroll
  for (std::uint32_t i = 0; i < tile.share; ++i) {
    const auto [row, column] = detail::place_in_tile<Lanes>(i);
    tile.element[i] = first[row * stride + column];
  }
}

template <std::uint32_t Lanes>
void store_tile(const native_tile<Lanes> &tile, float *first, std::uint32_t stride) {
  if (detail::has_tile_builtins())
    return __tandem_tile_store(tile.element, first, stride);
#pragma unroll
  for (std::uint32_t i = 0; i < tile.share; ++i) {
    const auto [row, column] = detail::place_in_tile<Lanes>(i);
    first[row * stride + column] = tile.element[i];
  }
}

/// Adds to the element (i, j) of a block of tiles the dot product of row i of `left` and row j of
/// `right`, over their first 16 halves.
template <std::uint32_t Lanes, std::uint32_t Down, std::uint32_t Across>
void multiply_add(native_tile<Lanes> (&sums)[Down][Across], const void *left, const void *right,
                  std::uint32_t stride) {
  using tile = native_tile<Lanes>;
  const auto *rows = static_cast<const std::uint16_t *>(left);
  const auto *columns = static_cast<const std::uint16_t *>(right);
  if constexpr (Lanes == 32)
    if (TANDEM_PTX_FROM(75))
      return detail::multiply_add_with_mma(sums, rows, columns, stride);
  const auto add_from = [&](std::uint32_t k) {
#pragma unroll
    for (std::uint32_t i = 0; i < Down * Across; ++i) {
      tile &sum = sums[i / Across][i % Across];
      const std::uint16_t *a = rows + (i / Across * tile::rows * stride + k);
      const std::uint16_t *b = columns + (i % Across * tile::columns * stride + k);
      if (detail::has_tile_builtins())
        __tandem_tile_multiply_add(sum.element, a, b, stride);
      else
        detail::multiply_add_one_by_one(sum, a, b, stride);
    }
  };
  add_from(0);
  if (Lanes == 8 && __tandem_target() == TANDEM_TARGET_VULKAN && __tandem_tile_depth() == 8)
    add_from(8);
}

} // namespace sycl::ext::tandem
