// The CPU gathers some atomic additions before it makes them.
#include "device_run.hpp"

#include <gtest/gtest.h>

namespace tandem::test {
namespace {

constexpr uint32_t items = 100'003;

// Device memory, as not every GPU has atomics on the host's.
template <class Body> std::vector<uint32_t> counts_after(uint32_t places, Body body) {
  std::vector<uint32_t> counts(places);
  uint32_t *memory = sycl::malloc_device<uint32_t>(places, queue());
  queue().copy(counts.data(), memory, places);
  queue().parallel_for(items, [=](size_t i) { body(memory, static_cast<uint32_t>(i)); });
  queue().copy(memory, counts.data(), places).wait_and_throw();
  sycl::free(memory, queue());
  return counts;
}

TEST(additions, all_arrive_however_many_places_there_are) {
  for (const uint32_t places : {1U, 200U, 513U, 70'000U}) {
    std::vector<uint32_t> wanted(places);
    for (uint32_t i = 0; i < items; ++i) {
      wanted[i * 7919 % places] += i % 5 - 2;
      wanted[0] += i % 3 == 0 ? i : 0;
    }
    const auto add = [places](uint32_t *counts, uint32_t i) {
      counter(counts[i * 7919 % places]) += i % 5 - 2;
      if (i % 3 == 0)
        counter(counts[0]) += i;
    };
    EXPECT_EQ(counts_after(places, add), wanted) << places << " places";
  }
}

TEST(additions, a_work_item_sees_its_own) {
  const auto add_and_double = [](uint32_t *counts, uint32_t i) {
    counter(counts[i]) += 3;
    counts[i] *= 2;
  };
  EXPECT_EQ(counts_after(items, add_and_double), std::vector<uint32_t>(items, 6));
}

} // namespace
} // namespace tandem::test
