// The extensions that have a form of their own on Vulkan.
#include "../kernel_library/pinned_array.hpp"

#include <gtest/gtest.h>
#include <sycl/ext/tandem/graph.hpp>
#include <sycl/ext/tandem/packed.hpp>
#include <sycl/ext/tandem/specialize.hpp>

#include <random>

namespace tandem::test {
namespace {

namespace ext = sycl::ext::tandem;

// The sums of products are exact in a float, so the host's second rounding changes nothing.
TEST(half_pairs, round_each_result_once) {
  constexpr size_t count = 512;
  const auto all = [](const float *from) {
    const ext::half_pair a = ext::pack_halves(from[0], from[1]),
                         b = ext::pack_halves(from[2], from[3]);
    return std::array{a.bits,
                      (a - b).bits,
                      (a * b).bits,
                      multiply_add(a, b, b).bits,
                      sycl::bit_cast<uint32_t>(a[0]),
                      sycl::bit_cast<uint32_t>(a[1])};
  };
  const auto inputs = pinned_array<float>(4 * count);
  std::mt19937 random(7);
  for (size_t i = 0; i < 4 * count; ++i)
    inputs[i] = std::uniform_real_distribution(1.0F, 2.0F)(random) * (random() % 2 == 0 ? 1 : -1);
  const auto results = pinned_array<decltype(all(nullptr))>(count);
  queue()
      .parallel_for(count, [=, from = inputs.get(),
                            to = results.get()](size_t i) { to[i] = all(from + 4 * i); })
      .wait();
  for (size_t i = 0; i < count; ++i)
    EXPECT_EQ(results[i], all(&inputs[4 * i])) << i;
}

struct polynomial {
  uint64_t wide;
  std::array<uint32_t, 40> terms; // more than can be constants

  [[nodiscard]] uint64_t at(uint32_t x) const {
    uint64_t sum = wide + terms[x % terms.size()];
#pragma unroll
    for (const uint32_t term : terms)
      sum = sum * x + term;
    return sum;
  }
};

TEST(specialized_values, are_those_of_each_launch) {
  constexpr uint32_t count = 64, launches = 4;
  const auto made = [](uint32_t launch) {
    polynomial own{uint64_t{launch % 2} << 40, {}};
    own.terms[3] = launch / 2;
    own.terms[39] = launch;
    return own;
  };
  const auto results = pinned_array<uint64_t>(count * launches);
  sycl::queue in_order(queue().get_device(), sycl::property::queue::in_order());
  const ext::graph recorded = ext::record(in_order, [&] {
    for (uint32_t launch = 0; launch < launches; ++launch)
      in_order.parallel_for(count, [own = made(launch), to = &results[launch * count]](size_t i) {
        ext::specialize_on(own);
        to[i] = own.at(i);
      });
  });
  ext::replay(in_order, recorded).wait();
  for (uint32_t i = 0; i < count * launches; ++i)
    EXPECT_EQ(results[i], made(i / count).at(i % count)) << i;
}

TEST(specialized_places, of_local_memory_follow_the_blocks_before_them) {
  constexpr uint32_t count = 64;
  const auto results = pinned_array<uint32_t>(count);
  for (const uint32_t before : {1, 2, 9}) {
    queue()
        .submit([&](sycl::handler &handler) {
          const sycl::local_accessor<uint32_t> first(before, handler), second(count, handler);
          handler.parallel_for(sycl::nd_range<1>(count, count),
                               [=, to = results.get()](sycl::nd_item<1> item) {
                                 ext::specialize_on(second);
                                 const size_t i = item.get_local_id(0);
                                 second[i] = i;
                                 if (i < first.size())
                                   first[i] = 1000;
                                 item.barrier(sycl::access::fence_space::local_space);
                                 to[i] = second[count - 1 - i] + first[i % first.size()];
                               });
        })
        .wait();
    for (uint32_t i = 0; i < count; ++i)
      EXPECT_EQ(results[i], 1063 - i) << before << ' ' << i;
  }
}

} // namespace
} // namespace tandem::test
