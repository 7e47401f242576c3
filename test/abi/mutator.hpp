// Seeded damage for the fuzz tests. Run them with --gtest_random_seed=N --gtest_repeat=M for more.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <string>

namespace tandem::test {

class mutator {
public:
  size_t below(size_t limit) { return m_random() % limit; }

  template <class Items> auto one_of(const Items &items) { return items[below(std::size(items))]; }

  /// With one to three changes.
  std::string damage(std::string bytes) {
    for (size_t changes = 1 + below(3); changes != 0 && !bytes.empty(); --changes)
      change(bytes, below(bytes.size()));
    return bytes;
  }

private:
  void change(std::string &bytes, size_t at) {
    switch (below(8)) {
    case 0:
      bytes.resize(at);
      break;
    case 1:
      bytes.insert(at, bytes.substr(below(bytes.size()), below(16)));
      break;
    case 2:
      bytes[at] = static_cast<char>(m_random());
      break;
    case 3:
    case 4:
      bytes[at] = static_cast<char>(bytes[at] ^ (1 << below(8)));
      break;
    default: // a size or an offset at one of its edges
      const uint64_t edge =
          one_of(std::array<uint64_t, 5>{0, bytes.size(), 1U << 16, 1ULL << 32, 1ULL << 63}) +
          below(4) - 2;
      const size_t width = 2U << below(3);
      bytes.replace(at / width * width, width, reinterpret_cast<const char *>(&edge), width);
    }
  }

  static uint64_t next_seed() {
    static uint64_t made = 0;
    return (uint64_t(GTEST_FLAG_GET(random_seed)) << 32) + made++;
  }

  std::mt19937_64 m_random{next_seed()};
};

} // namespace tandem::test
