// The vectoriser copies counted loops, and computes addresses again for the lanes that run in turn.
#include "device_run.hpp"

#include <gtest/gtest.h>

namespace tandem::test {
namespace {

// Two whole vectors of any width, and part of one.
constexpr uint32_t items = 75;
constexpr uint32_t words_per_item = 16;

// Compares the kernel with a plain loop over its work-items.
template <class Body> testing::AssertionResult runs_as_on_the_host(Body body) {
  std::vector<uint32_t> wanted(size_t{items} * words_per_item);
  for (size_t i = 0; i < wanted.size(); ++i)
    wanted[i] = i * 2654435761U >> 7;
  uint32_t *words = sycl::malloc_shared<uint32_t>(wanted.size(), queue());
  std::ranges::copy(wanted, words);
  for (uint32_t i = 0; i < items; ++i)
    body(wanted.data(), i);
  queue().parallel_for(items, [=](size_t i) { body(words, i); }).wait_and_throw();
  const auto wrong = std::mismatch(wanted.begin(), wanted.end(), words).first;
  sycl::free(words, queue());
  if (wrong != wanted.end())
    return testing::AssertionFailure() << "word " << wrong - wanted.begin() << " differs";
  return testing::AssertionSuccess();
}

template <class Index> class counted_loops : public testing::Test {};
using index_types = testing::Types<int16_t, int32_t, uint32_t, uint64_t>;
TYPED_TEST_SUITE(counted_loops, index_types);

TYPED_TEST(counted_loops, each_lane_leaves_in_its_own_round) {
  for (TypeParam end = 0; end < TypeParam{400}; ++end)
    ASSERT_TRUE(runs_as_on_the_host([end](uint32_t *words, size_t item) {
      uint32_t sum = 0;
      auto i = static_cast<TypeParam>(item);
      for (; i < end; i += TypeParam{items})
        sum = 3 * sum + words[i]++;
      words[item + size_t{10} * items] = sum + i;
    })) << end;
}

TYPED_TEST(counted_loops, they_may_count_down) {
  for (TypeParam end = 100; end < TypeParam{500}; ++end)
    ASSERT_TRUE(runs_as_on_the_host([end](uint32_t *words, size_t item) {
      for (auto i = static_cast<TypeParam>(450 - item); end <= i; i -= TypeParam{items})
        words[i] ^= i;
    })) << end;
}

TYPED_TEST(counted_loops, the_counter_may_wrap_between_lanes) {
  using bits = std::make_unsigned_t<TypeParam>;
  constexpr TypeParam most = std::numeric_limits<TypeParam>::max();
  for (bits back = 0; back < 300; ++back) {
    const auto start = static_cast<bits>(most - back);
    const auto end = static_cast<TypeParam>(most - 200 - back % 7);
    ASSERT_TRUE(runs_as_on_the_host([=](uint32_t *words, size_t item) {
      for (auto i = static_cast<bits>(start + item); static_cast<TypeParam>(i) > end; i += 23)
        words[item] = 5 * words[item] + i;
    })) << back;
  }
}

TEST(lanes_in_turn, each_finds_its_index) {
  EXPECT_TRUE(runs_as_on_the_host([](uint32_t *words, size_t item) {
    const auto *indices = reinterpret_cast<const uint8_t *>(words + 256);
    if (item % 3 != 0)
      counter(words[indices[2 * item]]) ^= item;
  }));
}

TEST(lanes_in_turn, an_index_keeps_its_value_past_a_store) {
  EXPECT_TRUE(runs_as_on_the_host([](uint32_t *words, size_t item) {
    auto *indices = reinterpret_cast<uint8_t *>(words + 256);
    counter(words[std::exchange(indices[item], 0)]) ^= item;
  }));
}

} // namespace
} // namespace tandem::test
