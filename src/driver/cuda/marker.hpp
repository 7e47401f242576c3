#pragma once

#include "driver/cuda/context.hpp"

namespace tandem::driver::cuda {

class marker final : public driver::marker {
public:
  /// The stream records `handle()` next.
  marker(context &card, bool timed);
  ~marker() override;

  bool poll() override;
  void wait() override;
  uint64_t timestamp() override;
  uint64_t nanoseconds_since(driver::marker &earlier) override;

  event_handle handle() const { return m_event; }

private:
  uint64_t nanoseconds_after(event_handle earlier);

  context &m_context;
  bool m_timed;
  event_handle m_event;
};

} // namespace tandem::driver::cuda
