// A command buffer whose commands run one after another, with whatever they borrow.
#pragma once

#include "driver/vulkan/context.hpp"

namespace tandem::driver::vulkan {

/// Bytes that lie `pitch` apart, row after row.
struct rows_at {
  place start;
  uint64_t pitch;
};

class command_list : public object {
public:
  /// One that `repeats` may be submitted again while it is still pending.
  command_list(context &owner, bool repeats);

  void copy(const rows_at &destination, const rows_at &source, uint64_t width, uint64_t rows = 1);
  /// Whole words.
  void fill(place destination, uint64_t bytes, uint32_t word);
  /// Mapped memory, of at most the size of a chunk for long copies.
  place stage(uint64_t bytes);
  void push(std::span<const std::byte> parameters);
  /// Where the caller writes the parameters of the next dispatch.
  place bind_parameters(uint64_t bytes);
  void dispatch(VkPipeline pipeline, const std::array<uint32_t, 3> &groups);
  void write_time(std::shared_ptr<const time_slot> slot);

  /// Its results become visible to the host.
  VkCommandBuffer finish();
  /// Once it has ended, gives back what it borrowed, and starts anew.
  void restart();

  uint32_t command_count() const { return m_command_count; }
  uint64_t staged_bytes() const { return m_staged_bytes; }

private:
  struct cursor {
    const chunk *current = nullptr;
    uint64_t used = 0;
  };

  void begin();
  void follow_earlier(VkPipelineStageFlags stages, VkAccessFlags accesses);
  void start_command();
  place borrow(chunk_kind kind, uint64_t bytes);

  context &m_owner;
  const api &m_calls;
  bool m_repeats;
  std::vector<std::shared_ptr<const void>> m_kept;
  std::array<cursor, chunk_bytes.size()> m_cursors;
  uint32_t m_command_count = 0;
  uint64_t m_staged_bytes = 0;
  owned<VkCommandPool> m_pool;
  VkCommandBuffer m_handle = nullptr;
};

} // namespace tandem::driver::vulkan
