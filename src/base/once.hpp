#pragma once

#include "base/visible_atomic.hpp"

#include <functional>
#include <mutex>

namespace tandem {

/// Stands in for std::once_flag. With MinGW, std::call_once hangs after its function has thrown.
class once_flag {
  template <class... Call> friend void call_once(once_flag &, Call &&...);

  visible_atomic<bool> m_is_done = false;
  std::mutex m_mutex;
};

/// Invokes a function with its arguments, unless an earlier call has returned.
template <class... Call> void call_once(once_flag &flag, Call &&...call) {
  if (flag.m_is_done)
    return;
  const std::lock_guard lock(flag.m_mutex);
  if (!flag.m_is_done)
    std::invoke(std::forward<Call>(call)...);
  flag.m_is_done = true;
}

/// The object that the lambda `make` returned at its first call. It is never destroyed. A plain
/// static would seem to race: ThreadSanitizer cannot see its guard in the usual runtime.
template <class Make> auto &made_once(Make make) {
  static auto *const object = [&] {
    auto *made = make();
    announce_release(made);
    return made;
  }();
  announce_acquire(object);
  return *object;
}

} // namespace tandem
