#include "host/uploader.hpp"

#include "base/threads.hpp"
#include "base/together.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

namespace tandem::ggml {
namespace {

constexpr uint64_t piece_bytes = uint64_t{2} << 20;
constexpr uint32_t max_threads = 12;

} // namespace

uint64_t uploader::wanted_bytes() {
  return 2 * piece_bytes * std::min(usable_processors(), max_threads);
}

uploader::uploader(sycl::queue &queue, std::span<uint8_t> pinned) : m_queue(queue) {
  for (; !pinned.empty(); pinned = pinned.subspan(2 * piece_bytes))
    m_senders.push_back({{pinned.data(), {}}, {pinned.data() + piece_bytes, {}}});
}

void uploader::add(uint8_t *to, const uint8_t *from, uint64_t bytes) {
  // Pieces travel in any order, so they must not overlap.
  if (!m_writes.empty() && to < m_writes.back().to + m_writes.back().bytes)
    send();
  for (uint64_t at = 0; at < bytes; at += piece_bytes)
    m_writes.push_back({to + at, from + at, std::min(piece_bytes, bytes - at)});
}

void uploader::send() try {
  if (m_failure)
    std::rethrow_exception(m_failure);
  if (m_writes.empty())
    return;
  const std::vector<write> writes = std::exchange(m_writes, {});
  std::atomic<size_t> taken = 0;
  const auto send_pieces = [&](sender &own) {
    for (size_t index = taken++; index < writes.size(); index = taken++) {
      const auto &[to, from, bytes] = writes[index];
      own.next.sent.wait();
      std::memcpy(own.next.memory, from, bytes);
      own.next.sent = m_queue.memcpy(to, own.next.memory, bytes);
      std::swap(own.next, own.last);
    }
  };
  // Starting a thread takes about half as long as a piece.
  run_together(std::clamp<size_t>(writes.size() / 2, 1, m_senders.size()),
               [&](size_t index) { send_pieces(m_senders[index]); });
} catch (...) {
  m_failure = std::current_exception();
  throw;
}

} // namespace tandem::ggml
