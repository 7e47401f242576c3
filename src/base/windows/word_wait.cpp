#include "base/windows/word_wait.hpp"

#include "base/windows/win32.hpp"

namespace tandem {

void wait_while(const std::atomic<uint32_t> &word, uint32_t old) {
  while (word == old)
    WaitOnAddress(const_cast<std::atomic<uint32_t> *>(&word), &old, sizeof old, INFINITE);
}

void wake_one(std::atomic<uint32_t> &word) { WakeByAddressSingle(&word); }

void wake_all(std::atomic<uint32_t> &word) { WakeByAddressAll(&word); }

} // namespace tandem
