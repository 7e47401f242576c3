// Sleeping until an atomic changes. With MinGW 12, std::atomic::wait misses a notification that
// comes between its last look and its sleep.
#pragma once

#include <atomic>
#include <cstdint>

namespace tandem {

void wait_while(const std::atomic<uint32_t> &word, uint32_t old);
void wake_one(std::atomic<uint32_t> &word);
void wake_all(std::atomic<uint32_t> &word);

} // namespace tandem
