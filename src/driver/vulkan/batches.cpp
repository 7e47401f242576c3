#include "driver/vulkan/batches.hpp"

#include "base/processor.hpp"
#include "base/system.hpp"

#include <utility>

namespace tandem::driver::vulkan {
namespace {

constexpr const char *running = "running commands";

// A program that is this far ahead of the device waits for it.
constexpr size_t most_pending_batches = 256;
constexpr uint64_t most_staged_bytes = 32 << 20;

constexpr size_t most_spare_lists = 16;

// Beside a longer wait, the time to wake does not count.
constexpr uint64_t spin_nanoseconds = 10'000'000;

} // namespace

counter::counter(const connection &owner) : m_owner(owner) {
  auto request = tagged<VkSemaphoreCreateInfo>(VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO);
  auto kind = tagged<VkSemaphoreTypeCreateInfo>(VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  kind.semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE;
  chain(request, kind);
  m_handle = owner.own(owner.make(owner.calls.semaphore_create, request, "making a queue"),
                       owner.calls.semaphore_destroy);
}

bool counter::has_reached(uint64_t value) {
  uint64_t seen = m_seen;
  if (seen < value) {
    check(m_owner.calls.semaphore_value(m_owner.device, handle(), &seen), running);
    m_seen = seen;
  }
  return seen >= value;
}

void counter::wait(uint64_t value) {
  // Waking from the driver's wait is slow. Other devices share the processor's cores or its power.
  if (m_owner.facts.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU)
    for (const uint64_t start = now(); !has_reached(value) && now() - start < spin_nanoseconds;)
      relax_processor();
  if (m_seen >= value)
    return;
  VkSemaphore semaphore = handle();
  const VkSemaphoreWaitInfo request{
      VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &semaphore, &value};
  VkResult outcome = VK_TIMEOUT;
  while (outcome == VK_TIMEOUT)
    outcome = m_owner.calls.semaphore_wait(m_owner.device, &request, UINT64_MAX);
  check(outcome, running);
  m_seen = value;
}

batch_queue::batch_queue(context &owner)
    : m_owner(owner), m_queue(owner.next_queue()), m_ended(std::make_shared<counter>(owner)) {}

batch_queue::~batch_queue() {
  try {
    m_ended->wait(m_submitted);
  } catch (const error &) { // NOLINT(bugprone-empty-catch): a lost device uses nothing
  }
}

command_list &batch_queue::open() {
  if (m_next.commands)
    return *m_next.commands;
  retire();
  if (m_spare.empty())
    m_spare.push_back(std::make_unique<command_list>(m_owner, false));
  m_next.commands = std::move(m_spare.back());
  m_spare.pop_back();
  return *m_next.commands;
}

void batch_queue::retire() {
  while (!m_pending.empty()) {
    const uint64_t oldest = m_submitted - m_pending.size() + 1;
    if (m_pending.size() >= most_pending_batches || m_staged_bytes >= most_staged_bytes)
      m_ended->wait(oldest);
    else if (!m_ended->has_reached(oldest))
      return;
    batch ended = std::move(m_pending.front());
    m_pending.pop_front();
    m_staged_bytes -= ended.staged_bytes;
    if (ended.commands && m_spare.size() < most_spare_lists) {
      ended.commands->restart();
      m_spare.push_back(std::move(ended.commands));
    }
  }
}

void batch_queue::wait_for(const milestone &other) {
  if (other.ended == m_ended || other.ended->has_reached(other.value))
    return;
  if (m_next.commands)
    submit();
  m_next.awaited.push_back(other);
}

milestone batch_queue::submit(VkCommandBuffer recorded) {
  if (m_failure)
    std::rethrow_exception(m_failure);
  try {
    if (recorded)
      retire();
    if (recorded || m_next.commands || !m_next.awaited.empty())
      send(recorded);
  } catch (const error &) {
    m_failure = std::current_exception();
    m_next = {};
    throw;
  }
  return {m_ended, m_submitted};
}

void batch_queue::send(VkCommandBuffer recorded) {
  std::vector<VkSemaphore> semaphores;
  std::vector<uint64_t> values;
  for (const auto &[ended, value] : m_next.awaited) {
    semaphores.push_back(ended->handle());
    values.push_back(value);
  }
  const std::vector<VkPipelineStageFlags> stages(values.size(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  const std::array lists{m_next.commands ? m_next.commands->finish() : recorded, recorded};
  VkSemaphore signalled = m_ended->handle();
  const uint64_t number = m_submitted + 1;
  const auto waits = static_cast<uint32_t>(values.size());
  const VkTimelineSemaphoreSubmitInfo counts{
      VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, waits, values.data(), 1, &number};
  const VkSubmitInfo request{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             &counts,
                             waits,
                             semaphores.data(),
                             stages.data(),
                             (m_next.commands ? 1U : 0U) + (recorded ? 1U : 0U),
                             lists.data(),
                             1,
                             &signalled};
  {
    const std::lock_guard lock(m_queue.mutex);
    check(m_owner.calls.submit(m_queue.handle, 1, &request, nullptr), running);
  }
  m_submitted = number;
  m_next.staged_bytes = m_next.commands ? m_next.commands->staged_bytes() : 0;
  m_staged_bytes += m_next.staged_bytes;
  m_pending.push_back(std::exchange(m_next, {}));
}

void batch_queue::finish() { m_ended->wait(submit().value); }

} // namespace tandem::driver::vulkan
