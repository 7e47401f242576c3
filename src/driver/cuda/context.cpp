#include "driver/cuda/context.hpp"

#include "base/settings.hpp"
#include "base/system.hpp"

#include <algorithm>

namespace tandem::driver::cuda {
namespace {

void imitate(card_limits &limits, const imitated_card &other) {
  if (other.local_bytes > limits.shared_bytes)
    throw error(TANDEM_ERROR_PLATFORM, settings::imitate_card.name, " asks for ",
                other.local_bytes >> 10, " KB of local memory, and the card has ",
                limits.shared_bytes >> 10, "; add ", limits.shared_bytes >> 10, "kb to it");
  if (other.local_bytes != 0)
    limits.shared_bytes = other.local_bytes;
  if (other.units != 0)
    limits.multiprocessors = other.units;
  // The code must run on both cards.
  if (other.architecture != 0 && other.architecture != limits.architecture)
    limits.newest_code =
        std::min(limits.newest_code, {std::min(other.architecture, limits.architecture), false});
}

} // namespace

context::context(const api &calls, int card, int driver_version, const architecture_limit &limit)
    : m_calls(calls), m_card(card) {
  using enum device_attribute;
  const uint32_t architecture = 10 * query(capability_major) + query(capability_minor);
  const uint64_t shared_bytes = std::max(query(max_shared_bytes), query(max_shared_bytes_opt_in));
  m_limits = {
      .architecture = architecture,
      .newest_code = std::min(limit.ptx, {architecture, true}),
      .driver_version = driver_version,
      .multiprocessors = query(multiprocessors),
      .block = {query(max_block_x), query(max_block_y), query(max_block_z)},
      .grid = {query(max_grid_x), query(max_grid_y), query(max_grid_z)},
      .shared_bytes = shared_bytes,
      .real_shared_bytes = shared_bytes,
      .pitch = query(max_pitch),
      .prefetches = query(concurrent_managed_access) != 0,
  };
  imitate(m_limits, limit.card);
}

uint32_t context::query(device_attribute attribute) const {
  int value = 0;
  m_calls.check(m_calls.device_query(&value, attribute, m_card), "querying a device");
  return value;
}

const api &context::enter() {
  if (!m_handle.load(std::memory_order_acquire)) [[unlikely]] {
    // Threads that race here get the same context.
    context_handle handle = nullptr;
    m_calls.check(m_calls.context_retain(&handle, m_card), "opening the device");
    m_handle.store(handle, std::memory_order_release);
  }
  return reenter();
}

// The program may change the current context itself, so it is asked for, not remembered. Should
// this fail, the call that follows reports it.
const api &context::reenter() noexcept {
  context_handle wanted = m_handle.load(std::memory_order_acquire), current = nullptr;
  m_calls.context_current(&current);
  if (current != wanted)
    m_calls.context_enter(wanted);
  return m_calls;
}

// Retaining the primary context to compare it would open every card.
bool context::is(context_handle other) {
  context_handle earlier = nullptr;
  int card = -1;
  m_calls.context_current(&earlier);
  m_calls.check(m_calls.context_enter(other), "entering the program's context");
  const result outcome = m_calls.context_card(&card);
  m_calls.context_enter(earlier);
  m_calls.check(outcome, "entering the program's context");
  if (card != m_card)
    return false;
  enter();
  if (other != m_handle)
    throw error(TANDEM_ERROR_INVALID, "Tandem works only in a card's primary context; get it from "
                                      "cuDevicePrimaryCtxRetain, not from cuCtxCreate");
  return true;
}

event_handle context::take_event(bool timed) {
  event_handle event = nullptr;
  {
    const std::lock_guard lock(m_mutex);
    if (std::vector<event_handle> &spare = m_spare_events[timed]; !spare.empty()) {
      event = spare.back();
      spare.pop_back();
      return event;
    }
  }
  m_calls.check(enter().event_create(&event, timed ? 0 : event_without_timing), "making an event");
  return event;
}

void context::return_event(event_handle event, bool timed) {
  const std::lock_guard lock(m_mutex);
  m_spare_events[timed].push_back(event);
}

context::clock_origin context::origin() {
  const std::lock_guard lock(m_origin_mutex);
  if (!m_origin.event) {
    event_handle event = take_event(true);
    stream_handle idle = nullptr;
    m_calls.check(enter().stream_create(&idle, stream_non_blocking), "making a stream");
    const result recorded = m_calls.event_record(event, idle);
    m_calls.stream_destroy(idle);
    m_calls.check(recorded, "reading the device's clock");
    m_calls.check(m_calls.event_synchronize(event), "reading the device's clock");
    m_origin = {event, now()};
  }
  return m_origin;
}

} // namespace tandem::driver::cuda
