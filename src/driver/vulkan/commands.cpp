#include "driver/vulkan/commands.hpp"

#include "base/arithmetic.hpp"

namespace tandem::driver::vulkan {
namespace {

constexpr const char *recording = "recording commands";
constexpr VkPipelineStageFlags working_stages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;

// The most that Vulkan may ask of a uniform buffer's offset.
constexpr uint64_t borrowed_alignment = 256;

} // namespace

// A pool of its own lets any thread record it.
command_list::command_list(context &owner, bool repeats)
    : m_owner(owner), m_calls(owner.calls), m_repeats(repeats) {
  auto pool = tagged<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
  pool.queueFamilyIndex = owner.facts.family;
  m_pool = owner.own(owner.make(m_calls.command_pool_create, pool, recording),
                     m_calls.command_pool_destroy);
  auto request =
      tagged<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
  request.commandPool = m_pool.get();
  request.commandBufferCount = 1;
  check(m_calls.commands_allocate(owner.device, &request, &m_handle), recording);
  begin();
}

void command_list::begin() {
  auto request = tagged<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
  request.flags = m_repeats ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
                            : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
  check(m_calls.commands_begin(m_handle, &request), recording);
}

void command_list::restart() {
  check(m_calls.command_pool_reset(m_owner.device, m_pool.get(), 0), recording);
  m_kept.clear();
  m_cursors = {};
  m_command_count = 0;
  m_staged_bytes = 0;
  begin();
}

VkCommandBuffer command_list::finish() {
  follow_earlier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  check(m_calls.commands_end(m_handle), recording);
  return m_handle;
}

// It reaches back to the lists that were submitted before this one.
void command_list::follow_earlier(VkPipelineStageFlags stages, VkAccessFlags accesses) {
  const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, writes, accesses};
  m_calls.barrier(m_handle, working_stages, stages, 0, 1, &all, 0, nullptr, 0, nullptr);
}

void command_list::start_command() {
  follow_earlier(working_stages, writes | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT);
  ++m_command_count;
}

void command_list::copy(const rows_at &destination, const rows_at &source, uint64_t width,
                        uint64_t rows) {
  start_command();
  std::array<VkBufferCopy, 64> regions{};
  for (uint64_t row = 0; row < rows;) {
    uint32_t count = 0;
    for (; count < regions.size() && row < rows; ++row)
      regions[count++] = {source.start.offset + row * source.pitch,
                          destination.start.offset + row * destination.pitch, width};
    m_calls.copy(m_handle, source.start.within->buffer(), destination.start.within->buffer(), count,
                 regions.data());
  }
}

void command_list::fill(place destination, uint64_t bytes, uint32_t word) {
  start_command();
  m_calls.fill(m_handle, destination.within->buffer(), destination.offset, bytes, word);
}

place command_list::borrow(chunk_kind kind, uint64_t bytes) {
  auto &[current, used] = m_cursors[static_cast<size_t>(kind)];
  if (!current || used + bytes > chunk_bytes[static_cast<size_t>(kind)]) {
    const std::shared_ptr<const chunk> taken = m_owner.chunks.take(kind);
    m_kept.push_back(taken);
    m_staged_bytes += taken->memory->bytes();
    current = taken.get();
    used = 0;
  }
  const place start{current->memory.get(), used};
  used += round_up(bytes, borrowed_alignment);
  return start;
}

place command_list::stage(uint64_t bytes) {
  const bool is_short = bytes <= chunk_bytes[static_cast<size_t>(chunk_kind::short_copies)];
  return borrow(is_short ? chunk_kind::short_copies : chunk_kind::long_copies, bytes);
}

void command_list::push(std::span<const std::byte> parameters) {
  if (!parameters.empty())
    m_calls.push(m_handle, m_owner.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, parameters.size(),
                 parameters.data());
}

place command_list::bind_parameters(uint64_t bytes) {
  const place start = borrow(chunk_kind::parameters, bytes);
  const auto offset = static_cast<uint32_t>(start.offset);
  m_calls.bind_set(m_handle, VK_PIPELINE_BIND_POINT_COMPUTE, m_owner.layout, 0, 1,
                   &m_cursors[static_cast<size_t>(chunk_kind::parameters)].current->set, 1,
                   &offset);
  return start;
}

void command_list::dispatch(VkPipeline pipeline, const std::array<uint32_t, 3> &groups) {
  start_command();
  m_calls.bind_pipeline(m_handle, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  m_calls.dispatch(m_handle, groups[0], groups[1], groups[2]);
}

void command_list::write_time(std::shared_ptr<const time_slot> slot) {
  m_calls.reset_query(m_handle, slot->pool, slot->index, 1);
  m_calls.write_time(m_handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, slot->pool, slot->index);
  m_kept.push_back(std::move(slot));
}

} // namespace tandem::driver::vulkan
