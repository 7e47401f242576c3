#pragma once

#include "base/once.hpp"
#include "driver/driver.hpp"
#include "driver/hip/api.hpp"

#include <mutex>

namespace tandem::driver::hip {

/// A card, as its streams and programs share it. Thread-safe.
class context {
public:
  using link_attribute = hip::link_attribute;

  context(const api &calls, int card) : m_calls(calls), m_card(card) {}

  /// Makes the card this thread's current one. Should that fail, the call that follows reports it.
  const api &enter() const noexcept { return m_calls.device_enter(m_card), m_calls; }
  const api &calls() const { return m_calls; }
  int card() const { return m_card; }

  uint32_t query(device_attribute attribute) const {
    int value = 0;
    m_calls.check(m_calls.device_query(&value, attribute, m_card), "querying a device");
    return value;
  }

  /// See tandem_launch_details::aborted. The first stream makes these two.
  uint32_t *abort_flag = nullptr;
  /// A timed event that has been reached, and when.
  std::pair<event_handle, uint64_t> clock_origin;
  once_flag opened;

private:
  const api m_calls;
  const int m_card;
};

} // namespace tandem::driver::hip
