// What the CPU device promises beyond SYCL.
#include "device_run.hpp"

#include <gtest/gtest.h>

namespace tandem::test {
namespace {

template <class T>
using shared = sycl::atomic_ref<T, sycl::memory_order::acq_rel, sycl::memory_scope::device>;

template <class T, class Lock, class Unlock> void expect_exclusion(Lock lock, Unlock unlock) {
  constexpr int items = 64;
  const auto cells = outputs_of<T>(2, [=](sycl::handler &handler, T *out) {
    handler.parallel_for(sycl::nd_range<1>(items, 32), [=](sycl::nd_item<1> item) {
      lock(shared<T>(out[0]));
      out[1] += T(item.get_global_id(0));
      unlock(shared<T>(out[0]));
    });
  });
  EXPECT_EQ(2 * cells[1], T(items * (items - 1)));
}

TEST(locks, of_any_atomic_operation_finish) {
  const auto count_in = [](auto holders) {
    while (holders.fetch_add(1) != 0)
      holders.fetch_sub(1);
  };
  const auto count_out = [](auto holders) { holders.fetch_sub(1); };
  expect_exclusion<int>(count_in, count_out);
  expect_exclusion<float>(count_in, count_out);
  expect_exclusion<int>(
      [](auto flag) {
        for (bool is_mine = false; !is_mine;)
          is_mine = (flag.fetch_or(1) & 1) == 0;
      },
      [](auto flag) { flag.fetch_and(0); });
}

template <size_t Count> void look_up(sycl::handler &handler, int *out) {
  handler.parallel_for(sycl::nd_range<1>(4, 2), [=](sycl::nd_item<1> item) {
    const size_t i = item.get_global_id(0);
    alignas(4096) int table[Count];
    for (size_t k = 0; k < Count; ++k)
      table[k] = int(k + i);
    out[i] = table[out[i] + 1000] + int(reinterpret_cast<uintptr_t>(table) % 4096);
  });
}

TEST(private_memory, may_be_larger_than_a_stack) {
  EXPECT_EQ(outputs_of<int>(4, look_up<5 << 20>), (std::vector{1000, 1001, 1002, 1003}));
}

TEST(private_memory, beyond_the_machine_throws) {
  sycl::queue failing;
  const auto outputs = pinned_array<int>(4);
  failing.submit([&](sycl::handler &handler) { look_up<size_t{1} << 50>(handler, outputs.get()); });
  EXPECT_THROW(failing.wait_and_throw(), sycl::exception);
}

TEST(copies, that_are_short_and_need_not_wait_have_ended_when_the_call_returns) {
  sycl::queue idle;
  std::vector<int> from(1000, 7), to(1000);
  idle.copy(from.data(), to.data(), to.size());
  EXPECT_EQ(to, from);
}

TEST(integers, divided_by_zero_do_not_stop_the_program) {
  const volatile int64_t none = 0;
  const auto got = outputs_of<int64_t>(64, [&](sycl::handler &handler, int64_t *out) {
    handler.parallel_for(32, [out, zero = none](size_t i) {
      const auto id = static_cast<int>(i);
      out[i] = 60 / (id - 5);
      out[32 + i] = id % zero + id / static_cast<int>(zero) + 60 / (id - 5 + zero);
    });
  });
  EXPECT_EQ(got[4], -60);
  EXPECT_EQ(got[7], 30);
}

// Rows of `stride` elements, of which a launch covers the first `width`, behind one spare row.
template <class Count> void expect_rows_counted(Count count) {
  for (const size_t width : {1, 3, 4, 7, 17})
    for (const size_t stride : {width, width + 2})
      for (const size_t height : {5, 3001}) {
        std::vector<int> wanted((2 * height + 1) * stride);
        for (size_t row = 0; row < 2 * height; ++row)
          for (size_t x = 0; x < width; ++x)
            wanted[(row + 1) * stride + x] = 1;
        const auto got = outputs_of<int>(wanted.size(), [&](sycl::handler &handler, int *out) {
          handler.parallel_for(sycl::range(2, height, width),
                               [=](sycl::id<3> i) { count(out + stride, i, height, stride); });
        });
        ASSERT_EQ(got, wanted) << height << " x " << width << " of " << stride;
      }
}

TEST(short_rows, reach_their_own_elements_whether_or_not_they_are_dense) {
  expect_rows_counted([](int *out, sycl::id<3> i, size_t height, size_t stride) {
    ++out[(i[0] * height + i[1]) * stride + i[2]];
  });
  expect_rows_counted([](int *out, sycl::id<3> i, int height, int stride) {
    ++(out + (int(i[0]) * height + int(i[1]) - 1) * stride)[int(i[2]) + stride];
  });
  expect_rows_counted([](int *out, sycl::id<3> i, uint32_t height, uint32_t stride) {
    ++out[uint32_t((i[0] * height + i[1]) * stride + i[2])];
  });
  expect_rows_counted([](int *out, sycl::id<3> i, size_t height, size_t stride) {
    const size_t place = (i[0] * height + i[1]) * stride + i[2];
    out[place] += place % stride == i[2] ? 1 : 2;
  });
  expect_rows_counted([](int *out, sycl::id<3> i, int height, int stride) {
    const int pair = int(i[2]) / height, rest = int(i[2]) - pair * height;
    ++out[(int(i[0]) * height + int(i[1])) * stride + (rest >= height ? 0 : rest) + pair * height];
  });
}

} // namespace
} // namespace tandem::test
