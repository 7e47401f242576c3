// Matmuls with the range of f32 and sixteen of its bits. A number is split into two bf16, and
// three products stand in for one.
#pragma once

#include "tile/fragments.hpp"

#include <bit>

namespace tandem::ggml::tuned {

/// The high parts of two numbers in one word, and their rests in another.
struct split_pair {
  f16x2 high, low;

  static split_pair of(float first, float second) {
    const auto rounded = [](float x) {
      return std::bit_cast<float>((std::bit_cast<std::uint32_t>(x) + 0x8000) & 0xffff0000);
    };
    const auto tops = [](float a, float b) {
      return f16x2{ext::permute_bytes(std::bit_cast<std::uint32_t>(a),
                                      std::bit_cast<std::uint32_t>(b), 0x7632)};
    };
    // A NaN may round to zero, and then lives on in its rest.
    const float a = rounded(first), b = rounded(second);
    return {tops(a, b), tops(first - a, second - b)};
  }
};

/// A B operand of `Columns` columns, in slabs with a K of `k`.
template <std::uint32_t Columns> struct split_tile {
  static constexpr std::uint32_t k = shared_tile::k / 2;
  static constexpr std::uint32_t slab_bytes = shared_tile::bytes(Columns);

  /// In bytes, of the high part or of the rest. Eight from a multiple of 8 on are contiguous.
  static constexpr std::uint32_t offset(std::uint32_t at, std::uint32_t column, bool of_rest) {
    return at / k * slab_bytes + shared_tile::offset(at % k + (of_rest ? k : 0), column);
  }

  static void write(std::uint8_t *tile, std::uint32_t at, std::uint32_t column, float value) {
    const split_pair parts = split_pair::of(value, 0);
    *reinterpret_cast<std::uint16_t *>(tile + offset(at, column, false)) = parts.high.bits;
    *reinterpret_cast<std::uint16_t *>(tile + offset(at, column, true)) = parts.low.bits;
  }
};

/// An A operand of `fragment_rows` x `k`.
class split_fragment {
public:
  static constexpr std::uint32_t k = 16;

  /// The columns of `sums` from `first` on.
  template <std::uint32_t Columns>
  split_fragment(const accumulator<Columns> &sums, std::uint32_t first) {
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i) {
      const std::uint32_t own = first / 4 + i / 2 * 2;
      const split_pair parts = split_pair::of(sums.at(i % 2, own), sums.at(i % 2, own + 1));
      m_high.block[i] = parts.high;
      m_low.block[i] = parts.low;
    }
  }

  /// Its rows are the columns of a tile from `column` on.
  template <class Tile>
  split_fragment(Tile /*layout*/, const std::uint8_t *tile, std::uint32_t at, std::uint32_t column,
                 std::uint32_t lane) {
    const std::uint32_t own = at + lane / 16 * 8, own_column = column + lane % 16;
    ext::load_blocks(m_high.block, tile + Tile::offset(own, own_column, false));
    ext::load_blocks(m_low.block, tile + Tile::offset(own, own_column, true));
  }

  /// Adds this times a tile's part that starts at `at` and `column`.
  template <class Tile, std::uint32_t Columns>
  void multiply(Tile /*layout*/, const std::uint8_t *tile, std::uint32_t at, std::uint32_t column,
                std::uint32_t lane, accumulator<Columns> &sums) const {
    add(sums, [&](std::uint32_t first, f16x2(&blocks)[4]) {
      ext::load_blocks(blocks, tile + Tile::offset(at + lane / 8 % 2 * 8, column + first + lane % 8,
                                                   lane / 16 != 0));
    });
  }

  /// The same with the transpose of the tile's columns from `column` on.
  template <class Tile, std::uint32_t Columns>
  void multiply_transposed(Tile /*layout*/, const std::uint8_t *tile, std::uint32_t column,
                           std::uint32_t lane, accumulator<Columns> &sums) const {
    add(sums, [&](std::uint32_t first, f16x2(&blocks)[4]) {
      ext::load_transposed_blocks(blocks,
                                  tile + Tile::offset(first, column + lane % 16, lane / 16 != 0));
    });
  }

private:
  /// Four atoms take turns, so that none waits for its own last product.
  template <std::uint32_t Columns, class Load>
  void add(accumulator<Columns> &sums, Load load) const {
#pragma unroll
    for (std::uint32_t first = 0; first < Columns / 8; first += 4) {
      f16x2 blocks[4][4];
#pragma unroll
      for (std::uint32_t i = 0; i < 4; ++i)
        load(8 * (first + i), blocks[i]);
#pragma unroll
      for (std::uint32_t i = 0; i < 12; ++i) {
        const f16x2 *const right = blocks[i % 4] + (i / 4 == 1 ? 2 : 0);
        ext::multiply_add<ext::tile_number::bfloat16>(
            sums.atoms[first + i % 4], i / 4 == 0 ? m_low : m_high, {{right[0], right[1]}});
      }
    }
  }

  ext::left_tile m_high;
  ext::left_tile m_low;
};

} // namespace tandem::ggml::tuned
