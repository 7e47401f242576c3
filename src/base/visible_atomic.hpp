#pragma once

#include "base/thread_sanitizer.hpp"
#include "word_wait.hpp" // the system's

#include <atomic>

namespace tandem {

/// An atomic that ThreadSanitizer sees. Every write releases and every read acquires, but for
/// `peek`.
template <class T> class visible_atomic {
public:
  constexpr visible_atomic(T value) : m_value(value) {}

  T peek() const { return m_value.load(std::memory_order_relaxed); }
  T load() const { return acquired(m_value.load()); }
  operator T() const { return load(); }

  void store(T value, std::memory_order order = std::memory_order_seq_cst) {
    releasing().store(value, order);
  }
  visible_atomic &operator=(T value) { return store(value), *this; }
  T exchange(T value) { return acquired(releasing().exchange(value)); }
  T operator++() { return acquired(++releasing()); }
  T operator--() { return acquired(--releasing()); }

  void wait(T old) const { wait_while(m_value, old); }
  void notify_one() { wake_one(m_value); }
  void notify_all() { wake_all(m_value); }

private:
  std::atomic<T> &releasing() { return announce_release(this), m_value; }
  T acquired(T value) const { return announce_acquire(this), value; }

  std::atomic<T> m_value;
};

} // namespace tandem
