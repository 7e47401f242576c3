// Products of tiles in registers with a wide panel in local memory: the way to Hopper's full rate.
//
// A panel is a matrix of 64 rows and 32, 64, 128 or 256 columns, stored by columns and aligned to
// 1,024 bytes; `panel_offset` places its elements. The group's size is a multiple of 128, and each
// 128 of its work-items call a function together, with the same panel. Each sub-group has 16 rows
// of its own. The layouts are those of matrix.hpp.
#pragma once

#include <sycl/ext/tandem/detail/wgmma.hpp>
#include <sycl/ext/tandem/matrix.hpp>

#include <cstdint>

#define TANDEM_HAS_WGMMA (__tandem_architecture() == 90 && __tandem_architecture_is_exact() != 0)

namespace sycl::ext::tandem {

inline constexpr std::uint32_t panel_depth = 64;
inline constexpr std::uint32_t panel_column_bytes = 2 * panel_depth;

/// In bytes. Eight rows from a multiple of 8 on are contiguous.
constexpr std::uint32_t panel_offset(std::uint32_t row, std::uint32_t column) {
  return column * panel_column_bytes + (row / 8 ^ column % 8) * 16 + row % 8 * 2;
}

/// A left operand that stays in local memory. The 64 columns of `panel` are its rows, and each of
/// four sub-groups has the 16 from `16 * quarter` on, in the order of their work-items.
struct left_panel {
  const void *panel;
  std::uint32_t quarter;
};

namespace detail {

template <bool Transposed>
constexpr std::uint32_t operand_offset(std::uint32_t row, std::uint32_t column) {
  if (!Transposed)
    return panel_offset(row, column);
  return column / panel_depth * panel_depth * panel_column_bytes +
         panel_offset(column % panel_depth, row);
}

template <bool Transposed, tile_number Number, int Tiles>
void multiply_by_tiles(sum_tile (&sums)[Tiles], const left_tile (&left)[4], const char *panel) {
  const std::uint32_t lane = __tandem_lane();
#pragma unroll
  for (std::uint32_t step = 0; step < 4; step += 2) {
#pragma unroll
    for (std::uint32_t tile = 0; tile < Tiles; ++tile) {
      half_pair right[4];
      if (Transposed)
        load_transposed_blocks(right, panel + operand_offset<true>(16 * step + lane, 8 * tile));
      else
        load_blocks(right,
                    panel + operand_offset<false>(16 * step + lane / 8 * 8, 8 * tile + lane % 8));
      multiply_add<Number>(sums[tile], left[step], {{right[0], right[1]}});
      multiply_add<Number>(sums[tile], left[step + 1], {{right[2], right[3]}});
      // Or the assembler would start so many loads early that it had to spill.
      if (tile % 4 == 3)
        TANDEM_PTX("bar.warp.sync -1;" :: : "memory");
    }
  }
}

/// Needs far fewer exchanges than a product for each tile would.
template <bool Transposed, tile_number Number, int Tiles>
void multiply_portably(sum_tile (&sums)[Tiles], const left_tile (&left)[4], const char *panel) {
  const std::uint32_t lane = __tandem_lane();
  const auto element = [&](std::uint32_t row, std::uint32_t column) -> float {
    std::uint16_t bits;
    __builtin_memcpy(&bits, panel + operand_offset<Transposed>(row, column), sizeof bits);
    return value_of<Number>({bits}, 0);
  };
#pragma nounroll
  for (std::uint32_t row = 0; row < panel_depth; row += 2) {
    const std::uint32_t source = lane / 4 * 4 + row / 2 % 4;
    const std::uint32_t block = row / 8 % 2 * 2;
    const half_pair upper = pair_of_lane(left[row / 16].block[block], source);
    const half_pair lower = pair_of_lane(left[row / 16].block[block + 1], source);
    const float factors[4] = {value_of<Number>(upper, 0), value_of<Number>(upper, 1),
                              value_of<Number>(lower, 0), value_of<Number>(lower, 1)};
#pragma nounroll
    for (std::uint32_t i = 0; i < 2 * Tiles; ++i) {
      const std::uint32_t column = i / 2 * 8 + lane % 4 * 2 + i % 2;
      const float first = element(row, column);
      const float second = element(row + 1, column);
      sums[i / 2].element[i % 2] += factors[0] * first + factors[1] * second;
      sums[i / 2].element[2 + i % 2] += factors[2] * first + factors[3] * second;
    }
  }
}

template <bool Transposed, tile_number Number, int Tiles>
void start_product(sum_tile (&sums)[Tiles], left_tile (&left)[4], const void *panel) {
  static_assert(Tiles == 4 || Tiles == 8 || Tiles == 16 || Tiles == 32,
                "a panel has 32, 64, 128 or 256 columns");
  if (TANDEM_HAS_WGMMA) {
#pragma unroll
    for (left_tile &tile : left)
      pin(tile);
    const std::uint64_t descriptor = panel_descriptor(panel);
    TANDEM_PTX("wgmma.fence.sync.aligned;" :: : "memory");
#pragma unroll
    for (std::uint32_t step = 0; step < 4; ++step)
      wgmma<Transposed, Number>(sums, left[step],
                                descriptor + operand_offset<Transposed>(16 * step, 0) / 16);
    TANDEM_PTX("wgmma.commit_group.sync.aligned;" :: : "memory");
  } else if (TANDEM_PTX_FROM(75)) {
    multiply_by_tiles<Transposed, Number>(sums, left, static_cast<const char *>(panel));
  } else {
    multiply_portably<Transposed, Number>(sums, left, static_cast<const char *>(panel));
  }
}

template <bool Transposed, tile_number Number, int Tiles>
void start_product(sum_tile (&sums)[Tiles], left_panel left, const void *panel) {
  if (TANDEM_HAS_WGMMA) {
    const std::uint64_t rows = panel_descriptor(left.panel), descriptor = panel_descriptor(panel);
    TANDEM_PTX("wgmma.fence.sync.aligned;" :: : "memory");
#pragma unroll
    for (std::uint32_t step = 0; step < 4; ++step)
      wgmma<Transposed, Number>(sums, rows + panel_offset(16 * step, 0) / 16,
                                descriptor + operand_offset<Transposed>(16 * step, 0) / 16);
    TANDEM_PTX("wgmma.commit_group.sync.aligned;" :: : "memory");
    return;
  }
  const std::uint32_t lane = __tandem_lane();
  left_tile tiles[4];
#pragma unroll
  for (std::uint32_t step = 0; step < 4; ++step)
    load_blocks(tiles[step].block,
                static_cast<const char *>(left.panel) +
                    panel_offset(16 * step + lane / 16 * 8, 16 * left.quarter + lane % 16));
  start_product<Transposed, Number>(sums, tiles, panel);
}

} // namespace detail

/// Otherwise a product has ended when its call returns. It folds to a constant.
inline bool panel_products_run_beside() { return TANDEM_HAS_WGMMA; }

/// A work-item that wrote to a panel, other than by `bulk_copy`, calls this before the barrier that
/// precedes the product.
inline void publish_panel() {
  if (TANDEM_HAS_WGMMA)
    TANDEM_PTX("fence.proxy.async.shared::cta;" :: : "memory");
}

/// Starts sums += left * panel, where `left` is 16x64. Until it has ended, the panel and `left`
/// must stay as they are, and `sums` may only go to further products.
template <tile_number Number = tile_number::half, int Tiles>
void start_panel_product(sum_tile (&sums)[Tiles], left_tile (&left)[4], const void *panel) {
  detail::start_product<false, Number>(sums, left, panel);
}
template <tile_number Number = tile_number::half, int Tiles>
void start_panel_product(sum_tile (&sums)[Tiles], left_panel left, const void *panel) {
  detail::start_product<false, Number>(sums, left, panel);
}

/// The same with the transposes of panels of 64 columns, side by side. They follow one another in
/// memory, and each gives eight of the sum tiles.
template <tile_number Number = tile_number::half, int Tiles>
void start_transposed_panel_product(sum_tile (&sums)[Tiles], left_tile (&left)[4],
                                    const void *panels) {
  static_assert(Tiles % 8 == 0, "a transposed panel gives 64 columns");
  detail::start_product<true, Number>(sums, left, panels);
}
template <tile_number Number = tile_number::half, int Tiles>
void start_transposed_panel_product(sum_tile (&sums)[Tiles], left_panel left, const void *panels) {
  static_assert(Tiles % 8 == 0, "a transposed panel gives 64 columns");
  detail::start_product<true, Number>(sums, left, panels);
}

/// Waits for all of this sub-group's products but the latest one.
inline void wait_for_earlier_panel_products() {
  if (TANDEM_HAS_WGMMA)
    TANDEM_PTX("wgmma.wait_group.sync.aligned 1;" :: : "memory");
}

/// The same. After it, `sums` may be read unless they are the latest product's.
template <int Tiles> void wait_for_earlier_panel_products(sum_tile (&sums)[Tiles]) {
  wait_for_earlier_panel_products();
  if (TANDEM_HAS_WGMMA) {
#pragma unroll
    for (sum_tile &sum : sums)
      detail::pin(sum);
  }
}

/// Waits for all of this sub-group's products. After it, `sums` may be read.
template <int Tiles> void finish_panel_products(sum_tile (&sums)[Tiles]) {
  if (TANDEM_HAS_WGMMA) {
    TANDEM_PTX("wgmma.wait_group.sync.aligned 0;" :: : "memory");
#pragma unroll
    for (sum_tile &sum : sums)
      detail::pin(sum);
  }
}

} // namespace sycl::ext::tandem

#undef TANDEM_HAS_WGMMA
