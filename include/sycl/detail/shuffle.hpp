// Moves values of any device-copyable type between the lanes of a sub-group.
#pragma once

#include <sycl/device_copyable.hpp>
#include <tandem/abi/builtins.h>

#include <type_traits>

namespace sycl::detail {

template <typename T, typename Move> T move_words(T value, Move move) noexcept {
  static_assert(is_device_copyable_v<T>, "work-items exchange device-copyable types only");
  uint32_t words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, static_cast<const void *>(&value), sizeof(T));
#pragma unroll
  for (uint32_t &word : words)
    word = move(word);
  __builtin_memcpy(static_cast<void *>(&value), words, sizeof(T));
  return value;
}

/// The `value` of `lane`; unspecified if there is no such lane.
template <typename T> T shuffle(const T &value, uint32_t lane) noexcept {
  return move_words(value, [lane](uint32_t word) { return __tandem_shuffle(word, lane); });
}

template <typename T> T shuffle_xor(const T &value, uint32_t mask) noexcept {
  return move_words(value, [mask](uint32_t word) { return __tandem_shuffle_xor(word, mask); });
}

} // namespace sycl::detail
