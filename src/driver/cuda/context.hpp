#pragma once

#include "driver/architecture_limit.hpp"
#include "driver/cuda/api.hpp"
#include "driver/driver.hpp"

#include <atomic>
#include <mutex>

namespace tandem::driver::cuda {

/// Those of an imitated card take the place of the real one's, except for `architecture` and
/// `real_shared_bytes`.
struct card_limits {
  uint32_t architecture; // 90 for compute capability 9.0
  ptx_target newest_code;
  int driver_version; // 12040 for CUDA 12.4
  uint64_t multiprocessors;
  extent block;
  extent grid;
  uint64_t shared_bytes;
  uint64_t real_shared_bytes;
  uint64_t pitch;
  bool prefetches;
};

/// A card's primary context, which other CUDA code in the process shares. Thread-safe.
class context {
public:
  using link_attribute = cuda::link_attribute;

  context(const api &calls, int card, int driver_version, const architecture_limit &limit);

  /// Makes the context current on this thread, creating it the first time.
  const api &enter();
  /// For destructors, of things that an earlier `enter` made.
  const api &reenter() noexcept;
  /// False for a context of another card, and throws for another one of this card.
  bool is(context_handle other);

  const api &calls() const { return m_calls; }
  /// Null before the first `enter`.
  context_handle handle() const { return m_handle; }
  int card() const { return m_card; }
  const card_limits &limits() const { return m_limits; }
  uint32_t query(device_attribute attribute) const;

  /// Events are reused: making one costs more than recording it.
  event_handle take_event(bool timed);
  void return_event(event_handle event, bool timed);

  struct clock_origin {
    event_handle event;
    uint64_t time;
  };
  /// A timed event that has been reached, and when.
  clock_origin origin();

private:
  const api m_calls;
  const int m_card;
  card_limits m_limits;
  std::atomic<context_handle> m_handle = nullptr;

  std::mutex m_mutex;
  std::array<std::vector<event_handle>, 2> m_spare_events;
  std::mutex m_origin_mutex;
  clock_origin m_origin{};
};

} // namespace tandem::driver::cuda
