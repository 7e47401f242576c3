#include "driver/level_zero/reservation.hpp"

#include "base/arithmetic.hpp"

#include <algorithm>
#include <ranges>

namespace tandem::driver::level_zero {
namespace {

// A page's size depends on how much is mapped at once. From 8 GiB on it can be all of that.
constexpr uint64_t largest_piece = 1 << 30;

/// Zero if the driver has no reservations.
uint64_t page_bytes_for(context &owner, uint64_t bytes) {
  size_t page_bytes = 0;
  return owner.calls().page_size(owner.handle(), owner.facts().handle, bytes, &page_bytes) ==
                 ZE_RESULT_SUCCESS
             ? page_bytes
             : 0;
}

class reservation final : public driver::reservation {
public:
  reservation(context &owner, std::span<char> addresses, uint64_t page_bytes, uint64_t memory_bytes)
      : m_context(owner), m_calls(owner.calls()), m_handle(owner.handle()), m_addresses(addresses),
        m_page_bytes(page_bytes), m_memory_bytes(memory_bytes) {
    owner.add_reserved(addresses);
  }

  ~reservation() override {
    for (const piece &each : m_pieces | std::views::values) {
      m_calls.unmap(m_handle, &m_addresses[each.offset], each.bytes);
      destroy(each);
    }
    m_context.remove_reserved(m_addresses);
    m_calls.free_addresses(m_handle, m_addresses.data(), m_addresses.size());
  }

  void *start() const override { return m_addresses.data(); }

  bool commit(uint64_t offset, uint64_t bytes) override {
    // Pages have the limit of an allocation, and no way to relax it.
    const uint64_t limit = std::min(m_context.facts().usual_allocation_bytes, largest_piece);
    const uint64_t most = std::max(limit - limit % m_page_bytes, m_page_bytes);
    const uint64_t end = round_up(offset + bytes, m_page_bytes);
    const std::lock_guard lock(m_mutex);
    for (offset -= offset % m_page_bytes; offset < end;) {
      const auto next = m_pieces.upper_bound(offset);
      const uint64_t gap_end = next == m_pieces.end() ? end : std::min(end, next->second.offset);
      if (gap_end <= offset)
        offset = next->first;
      else if (!add_piece(offset, std::min(gap_end - offset, most)))
        return false;
    }
    return true;
  }

private:
  struct piece {
    uint64_t offset, bytes;
    ze_physical_mem_handle_t pages;
  };

  bool add_piece(uint64_t offset, uint64_t bytes) {
    if (bytes > subtract_or_zero(m_memory_bytes, m_context.allocated_bytes()))
      return false;
    auto description = tagged<ze_physical_mem_desc_t>(ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC);
    description.size = bytes;
    piece added{offset, bytes, nullptr};
    if (!found_room(
            m_calls.pages_create(m_handle, m_context.facts().handle, &description, &added.pages)))
      return false;
    m_context.count_allocated(static_cast<int64_t>(bytes));
    const ze_result_t outcome = m_calls.map(m_handle, &m_addresses[offset], bytes, added.pages, 0,
                                            ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
    if (outcome == ZE_RESULT_SUCCESS)
      m_pieces[offset + bytes] = added;
    else
      destroy(added);
    return found_room(outcome);
  }

  void destroy(const piece &unmapped) {
    m_calls.pages_destroy(m_handle, unmapped.pages);
    m_context.count_allocated(-static_cast<int64_t>(unmapped.bytes));
  }

  context &m_context;
  const api &m_calls;
  ze_context_handle_t m_handle;
  std::span<char> m_addresses;
  uint64_t m_page_bytes, m_memory_bytes;
  std::mutex m_mutex;
  std::map<uint64_t, piece> m_pieces; // by their ends
};

} // namespace

std::unique_ptr<driver::reservation> reserve(context &owner, uint64_t bytes,
                                             uint64_t memory_bytes) {
  const uint64_t alignment = page_bytes_for(owner, bytes);
  if (alignment == 0 || bytes > UINT64_MAX - alignment)
    return nullptr;
  bytes = round_up(bytes, alignment);
  const uint64_t page_bytes = page_bytes_for(owner, std::min(bytes, largest_piece));
  void *start = nullptr;
  if (page_bytes == 0 ||
      owner.calls().reserve_addresses(owner.handle(), nullptr, bytes, &start) != ZE_RESULT_SUCCESS)
    return nullptr;
  return std::make_unique<reservation>(owner, std::span(static_cast<char *>(start), bytes),
                                       page_bytes, memory_bytes);
}

} // namespace tandem::driver::level_zero
