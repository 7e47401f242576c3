// Philox4x32-10, of Salmon and others: "Parallel random numbers: as easy as 1, 2, 3" (2011).
#pragma once

#include <cstdint>
#include <initializer_list>

namespace oneapi::mkl::rng::device {

/// A stream of 32-bit words, for a kernel. `generate` gives `VecSize` numbers at a time.
template <std::int32_t VecSize = 1> class philox4x32x10 {
  using words = std::initializer_list<std::uint64_t>;

public:
  static constexpr std::uint64_t default_seed = 1;
  static constexpr std::int32_t vec_size = VecSize;

  philox4x32x10(std::uint64_t seed = default_seed, std::uint64_t offset = 0)
      : philox4x32x10(words{seed}, words{offset}) {}
  philox4x32x10(words seed, std::uint64_t offset = 0) : philox4x32x10(seed, words{offset}) {}
  philox4x32x10(std::uint64_t seed, words offset) : philox4x32x10(words{seed}, offset) {}
  /// The seed is the key, and then the counter. Low parts come first.
  philox4x32x10(words seed, words offset)
      : m_key(part(seed, 0)), m_low(part(seed, 1)), m_high(part(seed, 2)) {
    skip(offset);
  }

  void skip(words count) {
    advance(part(count, 0) >> 2 | part(count, 1) << 62, part(count, 1) >> 2 | part(count, 2) << 62);
    m_next += part(count, 0) % 4;
    advance(m_next / 4, 0);
    m_next %= 4;
    m_has_block = false;
  }

  std::uint32_t next_word() {
    if (!m_has_block)
      make_block();
    const std::uint64_t pair = m_next < 2 ? m_block[0] : m_block[1];
    const auto word = static_cast<std::uint32_t>(pair >> m_next % 2 * 32);
    m_has_block = ++m_next < 4;
    advance(m_next / 4, 0);
    m_next %= 4;
    return word;
  }

private:
  static std::uint64_t part(words all, std::size_t index) {
    return index < all.size() ? all.begin()[index] : 0;
  }

  void advance(std::uint64_t low, std::uint64_t high) {
    m_low += low;
    m_high += high + (m_low < low ? 1 : 0);
  }

  void make_block() {
    std::uint64_t first = m_low, second = m_high;
    for (std::uint32_t round = 0; round < 10; ++round) {
      const std::uint32_t key0 = static_cast<std::uint32_t>(m_key) + round * 0x9e3779b9;
      const std::uint32_t key1 = static_cast<std::uint32_t>(m_key >> 32) + round * 0xbb67ae85;
      const std::uint64_t product0 = (first & UINT32_MAX) * 0xd2511f53;
      const std::uint64_t product1 = (second & UINT32_MAX) * 0xcd9e8d57;
      first = ((product1 ^ first) >> 32 ^ key0) | product1 << 32;
      second = ((product0 ^ second) >> 32 ^ key1) | product0 << 32;
    }
    m_block[0] = first;
    m_block[1] = second;
  }

  std::uint64_t m_key, m_low, m_high;
  std::uint64_t m_block[2] = {};
  std::uint32_t m_next = 0; // the word of the counter's block
  bool m_has_block = false;
};

template <std::int32_t VecSize>
void skip_ahead(philox4x32x10<VecSize> &engine, std::uint64_t count) {
  engine.skip({count});
}
template <std::int32_t VecSize>
void skip_ahead(philox4x32x10<VecSize> &engine, std::initializer_list<std::uint64_t> count) {
  engine.skip(count);
}

} // namespace oneapi::mkl::rng::device
