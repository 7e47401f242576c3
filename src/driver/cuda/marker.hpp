#pragma once

#include "driver/cuda/context.hpp"

namespace tandem::driver::cuda {

class marker final : public driver::marker {
public:
  /// The stream records `handle()` next.
  marker(context &card, bool timed);
  /// An event that stays the program's.
  marker(context &card, event_handle event) : m_context(card), m_event(event), m_is_own(false) {}
  ~marker() override;

  bool poll() override;
  void wait() override;
  uint64_t timestamp() override;
  uint64_t nanoseconds_since(driver::marker &earlier) override;
  uintptr_t native_handle() const override { return as_bits(m_event); }

  event_handle handle() const { return m_event; }

private:
  uint64_t nanoseconds_after(event_handle earlier);

  context &m_context;
  event_handle m_event;
  bool m_timed = false;
  bool m_is_own = true;
};

} // namespace tandem::driver::cuda
