// Sends ordinary host memory to a card at the speed of its bus.
#pragma once

#include <sycl/sycl.hpp>

#include <cstdint>
#include <exception>
#include <span>
#include <vector>

namespace tandem::ggml {

/// A card reads only pinned memory, and a driver copies other memory there with one thread. This
/// gathers writes for several threads, each of which fills a piece while its last one travels.
class uploader {
public:
  static uint64_t wanted_bytes();
  /// Borrows the queue, which is in order, and `wanted_bytes()` of pinned memory.
  uploader(sycl::queue &queue, std::span<uint8_t> pinned);

  /// `from` must stay as it is until `send` has returned.
  void add(uint8_t *to, const uint8_t *from, uint64_t bytes);
  /// Submits all that has been added. Once it has lost a write, it always throws.
  void send();

private:
  struct write {
    uint8_t *to;
    const uint8_t *from;
    uint64_t bytes;
  };
  struct piece {
    uint8_t *memory;
    sycl::event sent;
  };
  struct sender {
    piece next, last;
  };

  sycl::queue &m_queue;
  std::vector<sender> m_senders;
  std::vector<write> m_writes; ///< In the order of their addresses, each within one piece.
  std::exception_ptr m_failure;
};

} // namespace tandem::ggml
