// Sleeping until an atomic changes.
#pragma once

#include <atomic>

namespace tandem {

template <class T> void wait_while(const std::atomic<T> &word, T old) { word.wait(old); }
template <class T> void wake_one(std::atomic<T> &word) { word.notify_one(); }
template <class T> void wake_all(std::atomic<T> &word) { word.notify_all(); }

} // namespace tandem
