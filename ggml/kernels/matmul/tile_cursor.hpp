#pragma once

#include "kernels/matmul/matmul_set.hpp"
#include "tile/tile_reader.hpp"

#include <algorithm>

namespace tandem::ggml::tuned {

/// Walks a block pair's tiles. `Layout` has the sizes of a `packed_tile`.
template <class Layout> class tile_cursor {
  template <class> friend class tile_cursor;

public:
  tile_cursor(const matmul_set &set, std::uint32_t expert, std::uint32_t block_pair,
              std::uint32_t tile, Layout layout = {})
      : m_layout(layout), m_slices_left(set.input.k / slice_k - tile * tile_slices) {
    const matmul_part &part = set.part_of(block_pair);
    const std::uint32_t row_block_bytes = set.input.k / slice_k * m_layout.slice_bytes;
    m_upper = part.weights + expert * part.expert_bytes +
              std::uint64_t{part.upper_row_block(block_pair)} * row_block_bytes +
              std::uint64_t{tile} * m_layout.tile_bytes;
    m_lower = m_upper + part.lower_offset;
  }

  template <class Other>
  explicit tile_cursor(const tile_cursor<Other> &other)
      : m_upper(other.m_upper), m_lower(other.m_lower), m_slices_left(other.m_slices_left) {}

  [[nodiscard]] const Layout &layout() const { return m_layout; }

  [[nodiscard]] tile_pair tiles() const {
    return {m_upper, m_lower,
            Layout::whole_tiles ? tile_slices : std::min(m_slices_left, +tile_slices)};
  }

  [[nodiscard]] bool at_last_tile() const { return m_slices_left <= tile_slices; }

  void move_by(std::uint64_t bytes) {
    m_upper += bytes;
    m_lower += bytes;
  }

  void advance() {
    move_by(m_layout.tile_bytes);
    m_slices_left -= tile_slices;
  }

private:
  [[no_unique_address]] Layout m_layout;
  const std::uint8_t *m_upper;
  const std::uint8_t *m_lower;
  std::uint32_t m_slices_left;
};

} // namespace tandem::ggml::tuned
