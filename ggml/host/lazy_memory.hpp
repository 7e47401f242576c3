// Buffers that take memory only where they are touched.
//
// The host never reads a device buffer's addresses, so it gets made-up ones, and we translate them.
// That needs nothing of the driver, and a buffer may be larger than any allocation.
#pragma once

#include "host/device_queue.hpp"

#include <functional>
#include <map>
#include <optional>

namespace tandem::ggml {

class lazy_memory {
public:
  /// Borrows the queue. `leaving` is called with real memory before it is copied or freed.
  lazy_memory(device_queue &queue, std::function<void(const byte_range &)> leaving);

  static bool is_made_up(const void *address);
  bool is_empty() const { return m_buffers.empty(); }

  uint8_t *reserve(uint64_t bytes);
  void release(const uint8_t *buffer);
  void clear(const uint8_t *buffer, uint8_t value);

  /// Gives each range one piece of real memory, and keeps what it held. Others may move meanwhile.
  /// Ranges of real addresses are ignored.
  void commit(std::vector<byte_range> ranges);
  /// Of an address within a range that has been committed. A real one stays as it is.
  uint8_t *translate(const uint8_t *address) const;

private:
  struct piece {
    byte_range range;
    uint8_t *memory;

    uint64_t bytes() const { return range.end - range.begin; }
  };
  struct reservation {
    byte_range range;
    std::optional<uint8_t> background; ///< What the buffer was last cleared to.
  };
  // Both hold disjoint ranges, by their ends.
  using piece_map = std::map<uintptr_t, piece>;

  std::pair<piece_map::iterator, piece_map::iterator> pieces_of(const byte_range &range);
  void commit_piece(byte_range range);

  device_queue &m_queue;
  std::function<void(const byte_range &)> m_leaving;
  std::map<uintptr_t, reservation> m_buffers;
  piece_map m_pieces;
};

} // namespace tandem::ggml
