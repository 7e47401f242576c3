// Matrices that a sub-group holds in registers, and their matmuls with tiles in local memory.
//
// A lane numbers its own rows and columns from zero, and asks which those are. Only this folder
// knows the answers, and the instructions (atoms) that a fragment is made of.
#pragma once

#include "tile/group_tools.hpp"

#include <sycl/ext/tandem/panel.hpp>

namespace tandem::ggml::tuned {

inline constexpr std::uint32_t fragment_rows = 16;

/// A B operand of f16 in local memory, aligned to 1,024 bytes. Four neighbouring sub-groups
/// multiply with it together.
struct shared_tile {
  static constexpr std::uint32_t k = ext::panel_depth;

  static constexpr std::uint32_t bytes(std::uint32_t columns) {
    return columns * ext::panel_column_bytes;
  }
  /// In bytes. Eight elements of K from a multiple of 8 on are contiguous, and so are whole
  /// columns.
  static constexpr std::uint32_t offset(std::uint32_t at, std::uint32_t column) {
    return ext::panel_offset(at, column);
  }
  /// Comes between a work-item's writes and the barrier before a matmul.
  static void publish() { ext::publish_panel(); }
};

/// Where a lane's elements of `fragment_rows` x `Columns` lie.
template <std::uint32_t Columns> struct fragment_layout {
  static constexpr std::uint32_t columns = Columns;
  static constexpr std::uint32_t own_rows = 2;
  static constexpr std::uint32_t own_columns = Columns / 4;

  static constexpr std::uint32_t row(std::uint32_t lane, std::uint32_t own) {
    return lane / 4 + 8 * own;
  }
  /// An even one of a lane's columns is followed by its neighbour.
  static constexpr std::uint32_t column(std::uint32_t lane, std::uint32_t own) {
    return lane % 4 * 2 + own / 2 * 8 + own % 2;
  }

  /// If column `c` stands for item `item_of(c)`, a lane has those from `first_item` on, in order.
  static constexpr std::uint32_t item_of(std::uint32_t column) {
    return column / 2 % 4 * own_columns + column / 8 * 2 + column % 2;
  }
  static constexpr std::uint32_t first_item(std::uint32_t lane) { return lane % 4 * own_columns; }

  /// Combines the values of the lanes that share a row, or a column.
  template <class Operation>
  static float across_row(sycl::sub_group sub_group, float value, Operation operation) {
    return across_lanes<1, 4>(sub_group, value, operation);
  }
  template <class Operation>
  static float across_column(sycl::sub_group sub_group, float value, Operation operation) {
    return across_lanes<4, lanes>(sub_group, value, operation);
  }
};

/// An A operand of f16, whose columns are the K of a shared tile.
struct a_fragment : fragment_layout<shared_tile::k> {
  ext::left_tile atoms[4];

  /// An even column and the next.
  void set_pair(std::uint32_t own_row, std::uint32_t own_column, float first, float second) {
    atoms[own_column / 4].block[own_column / 2 % 2 * 2 + own_row] = ext::pack_halves(first, second);
  }

  /// From an accumulator of the same shape.
  template <class Sums> void set(const Sums &sums) {
#pragma unroll
    for (std::uint32_t i = 0; i < own_columns; ++i)
      set_pair(i % 2, i / 2 * 2, sums.at(i % 2, i / 2 * 2), sums.at(i % 2, i / 2 * 2 + 1));
  }

  /// A sub-group's fragment in memory, where its lanes' loads are neighbours.
  struct stored {
    vec<std::uint32_t, 4> atoms[4][lanes];
  };
  void store(stored &place, std::uint32_t lane) const {
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      place.atoms[i][lane] = sycl::bit_cast<vec<std::uint32_t, 4>>(atoms[i]);
  }
  void load(const stored &place, std::uint32_t lane) {
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i) {
      const vec<std::uint32_t, 4> words = place.atoms[i][lane];
      atoms[i] = sycl::bit_cast<ext::left_tile>(words);
    }
  }

  /// Its rows are the columns of a shared tile from `first` on.
  void load(const std::uint8_t *tile, std::uint32_t first, std::uint32_t lane) {
#pragma unroll
    for (std::uint32_t i = 0; i < 4; ++i)
      ext::load_blocks(atoms[i].block,
                       tile + shared_tile::offset(16 * i + lane / 16 * 8, first + lane % 16));
  }
};

/// An A operand that stays in local memory, as a shared tile whose columns are the rows of four
/// neighbouring sub-groups.
inline ext::left_panel shared_rows(const std::uint8_t *tile, std::uint32_t sub_group) {
  return {tile, sub_group % 4};
}

/// From the start of a matmul until it has been waited for, its operands must stay as they are, and
/// its sums may only go to further matmuls.
template <std::uint32_t Columns> struct accumulator : fragment_layout<Columns> {
  ext::sum_tile atoms[Columns / 8] = {};

  float &at(std::uint32_t own_row, std::uint32_t own_column) {
    return atoms[own_column / 2].element[2 * own_row + own_column % 2];
  }
  [[nodiscard]] float at(std::uint32_t own_row, std::uint32_t own_column) const {
    return atoms[own_column / 2].element[2 * own_row + own_column % 2];
  }

  template <class Function> void transform(Function function) {
#pragma unroll
    for (std::uint32_t i = 0; i < Columns / 2; ++i)
      at(i % 2, i / 2) = function(at(i % 2, i / 2));
  }

  void scale_row(std::uint32_t own_row, float factor) {
#pragma unroll
    for (std::uint32_t i = 0; i < this->own_columns; ++i)
      at(own_row, i) *= factor;
  }

  void start_matmul(a_fragment &a, const std::uint8_t *tile) {
    ext::start_panel_product(atoms, a.atoms, tile);
  }
  void start_matmul(ext::left_panel a, const std::uint8_t *tile) {
    ext::start_panel_product(atoms, a, tile);
  }
  /// With the transposes of square tiles that follow one another.
  void start_transposed_matmul(a_fragment &a, const std::uint8_t *tiles) {
    ext::start_transposed_panel_product(atoms, a.atoms, tiles);
  }
  void start_transposed_matmul(ext::left_panel a, const std::uint8_t *tiles) {
    ext::start_transposed_panel_product(atoms, a, tiles);
  }
  /// Waits for all but the sub-group's latest matmul, which has other sums.
  void finish_earlier() { ext::wait_for_earlier_panel_products(atoms); }
  /// Waits for all of the sub-group's matmuls.
  void finish() { ext::finish_panel_products(atoms); }

  /// As part of `shared_rows`.
  void store_f16(std::uint8_t *tile, std::uint32_t first_row, std::uint32_t first_column,
                 std::uint32_t lane) const {
#pragma unroll
    for (std::uint32_t i = 0; i < this->own_columns; ++i) {
      const std::uint32_t row = i % 2, own = i - row;
      *reinterpret_cast<f16x2 *>(tile + shared_tile::offset(first_column + this->column(lane, own),
                                                            first_row + this->row(lane, row))) =
          ext::pack_halves(at(row, own), at(row, own + 1));
    }
  }

  /// Four floats more than a multiple of 32 are a pitch that spreads the writes over all banks.
  void store_transposed(float *first, std::uint32_t pitch, std::uint32_t lane) const {
    float *const own = first + this->column(lane, 0) * pitch + this->row(lane, 0);
#pragma unroll
    for (std::uint32_t i = 0; i < Columns / 2; ++i)
      own[this->column(0, i / 2) * pitch + this->row(0, i % 2)] = at(i % 2, i / 2);
  }
};

/// Otherwise they have ended when their start returns.
inline bool matmuls_run_beside() { return ext::panel_products_run_beside(); }

/// Starts both, of which the results of the first are wanted sooner. Where matmuls end at once, the
/// other goes first, and frees its operand's registers.
template <class Urgent, class Other> void start_matmuls(Urgent urgent, Other other) {
  if (matmuls_run_beside()) {
    urgent();
    other();
  } else {
    other();
    urgent();
  }
}

/// After this, the operands of all but the sub-group's latest matmul are free.
inline void wait_for_earlier_matmuls() { ext::wait_for_earlier_panel_products(); }

} // namespace tandem::ggml::tuned
