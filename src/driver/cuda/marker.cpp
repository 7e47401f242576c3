#include "driver/cuda/marker.hpp"

#include <algorithm>

namespace tandem::driver::cuda {

marker::marker(context &card, bool timed) : m_context(card), m_timed(timed) {
  if (timed)
    card.origin(); // it must come before every timed marker
  m_event = card.take_event(timed);
}

marker::~marker() {
  if (m_is_own)
    m_context.return_event(m_event, m_timed);
}

bool marker::poll() {
  const api &calls = m_context.enter();
  const result outcome = calls.event_query(m_event);
  if (outcome == not_ready)
    return false;
  calls.check(outcome, "running a queue's commands");
  return true;
}

void marker::wait() {
  const api &calls = m_context.enter();
  calls.check(calls.event_synchronize(m_event), "running a queue's commands");
}

uint64_t marker::timestamp() {
  const context::clock_origin origin = m_context.origin();
  return origin.time + nanoseconds_after(origin.event);
}

uint64_t marker::nanoseconds_since(driver::marker &earlier) {
  return nanoseconds_after(static_cast<marker &>(earlier).m_event);
}

uint64_t marker::nanoseconds_after(event_handle earlier) {
  const api &calls = m_context.enter();
  float milliseconds = 0;
  calls.check(calls.event_elapsed(&milliseconds, earlier, m_event), "reading an event's time");
  return static_cast<uint64_t>(std::max(milliseconds, 0.0F) * 1e6);
}

} // namespace tandem::driver::cuda
