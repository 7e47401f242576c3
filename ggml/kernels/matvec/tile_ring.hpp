#pragma once

#include "kernels/matmul/tile_cursor.hpp"
#include "tile/group_tools.hpp"

#include <sycl/ext/tandem/async_copy.hpp>
#include <sycl/sycl.hpp>

namespace tandem::ggml::tuned {

/// The sizes of one of two formats, which then share the code that only moves their tiles.
template <class Format, class Other> struct either_tile {
  static constexpr bool whole_tiles = packed_tile<Format>::whole_tiles;
  static_assert(whole_tiles == packed_tile<Other>::whole_tiles);

  std::uint32_t slice_bytes;
  std::uint32_t tile_bytes = tile_slices * slice_bytes;

  explicit either_tile(bool is_other)
      : slice_bytes(is_other ? packed_tile<Other>::slice_bytes : packed_tile<Format>::slice_bytes) {
  }
};

/// Streams a run of tiles, block pair after block pair, through a sub-group's slots in local
/// memory.
template <class Layout> class tile_ring {
  template <class> friend class tile_ring;

public:
  struct run {
    std::uint32_t block_pair;
    std::uint32_t tile;
    std::uint32_t count;
  };

  tile_ring(const matmul_set &set, run tiles, std::uint8_t *slots, ext::sub_group_copy *copies,
            std::uint32_t slot_count, Layout layout)
      : m_set(set), m_cursor(set, 0, tiles.block_pair, tiles.tile, layout),
        m_block_pair(tiles.block_pair), m_slots(slots), m_copies(copies), m_slot_count(slot_count),
        m_left(tiles.count) {
    ext::sub_group_copy::initialize(m_copies, m_slot_count);
  }

  /// Takes over from a ring whose tiles have this layout.
  template <class Other>
  explicit tile_ring(const tile_ring<Other> &other)
      : m_set(other.m_set), m_cursor(other.m_cursor), m_expert(other.m_expert),
        m_block_pair(other.m_block_pair), m_slots(other.m_slots), m_copies(other.m_copies),
        m_slot_count(other.m_slot_count), m_front(other.m_front), m_round(other.m_round),
        m_left(other.m_left) {}

  /// Comes before `fill`.
  void choose(std::uint32_t expert) {
    m_expert = expert;
    m_cursor.move_by(expert * m_set.part_of(m_block_pair).expert_bytes);
  }

  /// Until `is_urgent()`, slots are filled one after the other. That keeps memory busy, while
  /// longer queues would hold up every load of the kernel that is still running.
  template <class Test> void fill(Test is_urgent) {
#pragma nounroll
    for (std::uint32_t slot = 0; slot < std::min(m_left, m_slot_count); ++slot) {
      if (slot > 0 && !is_urgent())
        m_copies[slot - 1].wait(0);
      send(slot);
    }
  }

  /// Brings up to `count` further tiles into the cache, one after the other, until `stops()`.
  template <class Test> void look_ahead(std::uint32_t count, Test stops) const {
    tile_cursor<Layout> cursor = m_cursor;
    std::uint32_t block_pair = m_block_pair;
#pragma nounroll
    for (std::uint32_t i = m_slot_count; i < std::min(m_left, m_slot_count + count) && !stops();
         ++i) {
      const tile_pair tiles = cursor.tiles();
      const std::uint32_t bytes = tiles.slices * layout().slice_bytes;
      ext::prefetch_range(tiles.upper, bytes);
      ext::prefetch_range(tiles.lower, bytes);
      // A prefetch cannot be waited for, but a load from its end can.
      ext::largest_in_sub_group(
          fresh(reinterpret_cast<const std::uint32_t *>(tiles.lower + bytes)[-1]));
      advance(cursor, block_pair);
    }
  }

  [[nodiscard]] std::uint32_t left() const { return m_left; }

  /// Waits for the next tile, which is `slices` deep.
  tile_pair front(std::uint32_t slices) {
    m_copies[m_front].wait(m_round);
    return {address_of(m_front), address_of(m_front) + layout().tile_bytes, slices};
  }

  void pop() {
    if (m_left-- > m_slot_count)
      send(m_front);
    if (++m_front == m_slot_count) {
      m_front = 0;
      ++m_round;
    }
  }

private:
  [[nodiscard]] Layout layout() const { return m_cursor.layout(); }
  [[nodiscard]] std::uint8_t *address_of(std::uint32_t slot) const {
    return m_slots + slot * 2 * layout().tile_bytes;
  }

  void send(std::uint32_t slot) {
    const tile_pair tiles = m_cursor.tiles();
    const std::uint32_t bytes = tiles.slices * layout().slice_bytes;
    m_copies[slot].start({{address_of(slot), tiles.upper, bytes},
                          {address_of(slot) + layout().tile_bytes, tiles.lower, bytes}});
    advance(m_cursor, m_block_pair);
  }

  void advance(tile_cursor<Layout> &cursor, std::uint32_t &block_pair) const {
    if (cursor.at_last_tile())
      cursor = {m_set, m_expert, ++block_pair, 0, layout()};
    else
      cursor.advance();
  }

  const matmul_set &m_set;
  tile_cursor<Layout> m_cursor;
  std::uint32_t m_expert = 0;
  std::uint32_t m_block_pair;
  std::uint8_t *m_slots;
  ext::sub_group_copy *m_copies;
  std::uint32_t m_slot_count;
  std::uint32_t m_front = 0;
  std::uint32_t m_round = 0;
  std::uint32_t m_left;
};

} // namespace tandem::ggml::tuned
