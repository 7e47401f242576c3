// What shaders lack, and the compiler has to build: pointers into any memory, free control flow,
// constants and large parameters.
#include "../kernel_library/pinned_array.hpp"

#include <gmock/gmock.h>
#include <sycl/ext/tandem/graph.hpp>

#include <numeric>

namespace tandem::test {
namespace {

using testing::HasSubstr;

template <class Function> std::string message_of(Function function) {
  try {
    function();
  } catch (const sycl::exception &problem) {
    EXPECT_EQ(problem.code(), sycl::errc::kernel_not_supported);
    return problem.what();
  }
  return "";
}

template <int Distance> uint32_t shuffle_words(uint32_t low, uint32_t high, uint32_t rounds) {
  uint64_t pair = uint64_t{high} << 32 | low;
  for (uint32_t round = 0; round < rounds; ++round) {
    const uint64_t moved = (low >> round & 1) != 0 ? pair << Distance : pair >> Distance;
    pair = (moved ^ (uint64_t{low + round} << 24)) | (pair & 0x0f00000000f0f000);
  }
  return static_cast<uint32_t>(pair) + 3 * static_cast<uint16_t>(pair >> 27) +
         5 * static_cast<uint32_t>(pair >> 32);
}

TEST(pairs_of_words, keep_their_bits_through_shifts_choices_and_loops) {
  constexpr uint32_t count = 64;
  const auto all = [](uint32_t i) {
    const uint32_t low = i * 0x9e3779b1, high = ~i * 0x85ebca6b, rounds = i % 5;
    return std::array{shuffle_words<1>(low, high, rounds), shuffle_words<31>(low, high, rounds),
                      shuffle_words<32>(low, high, rounds), shuffle_words<33>(low, high, rounds),
                      shuffle_words<63>(low, high, rounds)};
  };
  const auto results = pinned_array<decltype(all(0))>(count);
  queue().parallel_for(count, [=, to = results.get()](size_t i) { to[i] = all(i); }).wait();
  for (uint32_t i = 0; i < count; ++i)
    EXPECT_EQ(results[i], all(i)) << i;
}

TEST(pointers, that_are_stored_lead_through_all_kinds_of_memory) {
  struct node {
    node *next;
    int value;
  };
  const auto host = pinned_array<node>(1);
  node *shared = sycl::malloc_shared<node>(1, queue()),
       *device = sycl::malloc_device<node>(1, queue());
  host[0] = {shared, 1};
  *shared = {device, 2};
  const node last{nullptr, 3};
  queue().copy(&last, device, 1);
  queue().single_task([first = host.get()] {
    int digits = 0;
    node *end = nullptr;
    for (node *at = first; at; end = at, at = at->next)
      digits = 10 * digits + at->value;
    *first = {end, digits};
  });
  queue().wait_and_throw();
  EXPECT_EQ(host[0].value, 123);
  EXPECT_EQ(host[0].next, device);
  sycl::free(shared, queue());
  sycl::free(device, queue());
}

TEST(pointers, find_their_memory_at_run_time) {
  constexpr size_t items = 20;
  static constexpr uint16_t constant[] = {500, 501};
  const auto memory = pinned_array<uint16_t>(2 * items);
  queue().submit([&](sycl::handler &handler) {
    const sycl::local_accessor<uint16_t> local(items, handler);
    const std::array<uint16_t, 2> captured{400, 401};
    handler.parallel_for(sycl::nd_range<1>(items, items),
                         [=, all = memory.get()](sycl::nd_item<1> item) {
                           const size_t i = item.get_local_id(0);
                           uint16_t own[2] = {};
                           uint16_t *volatile written[] = {&all[items + i], &local[i], &own[i % 2]};
                           for (int which = 0; which < 3; ++which)
                             *written[which] = 100 * (which + 1) + i % 2;
                           const uint16_t *read[] = {written[0], written[1], written[2],
                                                     &captured[i % 2], &constant[i % 2]};
                           all[i] = *read[i % 5];
                         });
  });
  queue().wait_and_throw();
  for (size_t i = 0; i < items; ++i)
    EXPECT_EQ(memory[i], 100 * (i % 5 + 1) + i % 2) << i;
}

TEST(constants, may_hold_addresses_and_be_printed) {
  static constexpr const char *names[] = {"none", "one", "two"};
  const auto text = pinned_array<char>(3);
  std::strcpy(text.get(), "hi");
  testing::internal::CaptureStdout();
  queue()
      .single_task([text = text.get()] {
        std::printf("%s %*s|%c\n", text, 5, names[text[0] % 3], names[text[1] % 3][0]);
      })
      .wait();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "hi   two|n\n");
}

TEST(objects, beyond_the_push_constants_keep_their_values_in_queues_and_graphs) {
  constexpr size_t launches = 40;
  const auto results = pinned_array<uint32_t>(launches);
  const auto launch_all = [&] {
    std::array<uint8_t, 4001> table{};
    for (size_t turn = 0; turn < launches; ++turn) {
      std::iota(table.begin(), table.end(), turn);
      queue().single_task([=, out = results.get()] { out[turn] += table[100 * turn + 100]; });
    }
  };
  launch_all();
  sycl::ext::tandem::replay(queue(), sycl::ext::tandem::record(queue(), launch_all));
  queue().wait_and_throw();
  for (size_t turn = 0; turn < launches; ++turn)
    EXPECT_EQ(results[turn], 2 * ((101 * turn + 100) % 256));
}

// A loop with two entries, jumps across branches, and several ways out of nested loops.
uint32_t wander(uint32_t x) {
  uint32_t steps = 0;
  if (x % 3 == 0)
    goto middle;
  while (++steps < 40) {
    switch (x % 7) {
    case 0:
      x += 11;
      [[fallthrough]];
    case 3:
      x ^= steps;
      continue;
    case 5:
      for (uint32_t inner = 0; inner < x % 6; ++inner) {
        if ((x + inner) % 13 == 0)
          return x + 1000 * steps;
        x += inner;
        if (x % 11 == 0)
          goto middle;
      }
      break;
    default:
      if (x % 2 == 0 || x % 5 == 1)
        x = x / 2 + 3;
    }
    x = 3 * x + 1;
  middle:
    if (++x % 29 == 0)
      break;
  }
  return x ^ steps;
}

TEST(control_flow, of_any_shape_is_kept) {
  constexpr uint32_t count = 2000;
  const auto results = pinned_array<uint32_t>(count);
  queue()
      .parallel_for(count, [out = results.get()](size_t i) { out[i] = wander(i); })
      .wait_and_throw();
  for (uint32_t i = 0; i < count; ++i)
    ASSERT_EQ(results[i], wander(i)) << i;
}

TEST(atomics, add_floats_with_or_without_an_instruction) {
  using sum = sycl::atomic_ref<float, sycl::memory_order::relaxed, sycl::memory_scope::device>;
  const auto total = pinned_array<float>(1);
  queue()
      .parallel_for(1000, [out = total.get()](size_t i) { sum(*out) += static_cast<float>(i); })
      .wait_and_throw();
  EXPECT_EQ(total[0], 499500);
}

TEST(refusals, of_the_compiler_are_told_at_the_launch) {
  const auto bytes = pinned_array<char>(1);
  const auto launch = [&] {
    queue().single_task([at = bytes.get()] { __atomic_fetch_add(at, 1, __ATOMIC_RELAXED); });
  };
  EXPECT_THAT(message_of(launch),
              HasSubstr("refused for vulkan: a kernel cannot use atomics of other sizes"));
}

TEST(refusals, name_the_doubles_that_a_function_needs) {
  const auto value = pinned_array<float>(1);
  value[0] = 4;
  const std::string message =
      message_of([&] { queue().single_task([x = value.get()] { *x = std::tgamma(*x); }).wait(); });
  if (queue().get_device().has(sycl::aspect::fp64))
    EXPECT_FLOAT_EQ(value[0], 6);
  else
    EXPECT_THAT(message, HasSubstr("needs double precision, perhaps for lgamma or tgamma"));
}

} // namespace
} // namespace tandem::test
