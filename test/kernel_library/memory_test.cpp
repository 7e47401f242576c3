// Atomics under contention, and the other ways in which work-items share memory.
#include "pinned_array.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <vector>

namespace {

using sycl::memory_order;
using tandem::test::pinned_array;
using tandem::test::queue;

template <typename T, memory_order Order = memory_order::relaxed>
sycl::atomic_ref<T, Order, sycl::memory_scope::device> atomically(T &object) {
  return sycl::atomic_ref<T, Order, sycl::memory_scope::device>(object);
}

/// Runs `body(state, i)` on a copy of `initial` in device memory, where every atomic works.
template <typename State, typename Body> State contend(size_t count, State initial, Body body) {
  const std::unique_ptr<State, tandem::test::free_memory> state(
      sycl::malloc_device<State>(1, queue()));
  queue().copy(&initial, state.get(), 1);
  queue().parallel_for(count, [=, shared = state.get()](int i) { body(*shared, i); });
  queue().copy(state.get(), &initial, 1).wait_and_throw();
  return initial;
}

constexpr int contenders = 20000;

template <typename T> struct counters {
  T sum = 0;
  T rest = contenders;
  T least = 100;
  T most = 0;
  T by_exchange = 0;

  void count(int i) {
    atomically(sum) += 2;
    atomically<T, memory_order::acq_rel>(rest).fetch_sub(1);
    atomically(least).fetch_min(T(i - 5));
    atomically<T, memory_order::seq_cst>(most).fetch_max(T(i - 5));
    if (i % 16 != 0)
      return;
    T seen = atomically(by_exchange).load();
    while (!atomically(by_exchange).compare_exchange_weak(seen, seen + 1)) {
    }
  }

  void expect_all_counted() const {
    EXPECT_EQ(sum, T(2 * contenders));
    EXPECT_EQ(rest, T(0));
    EXPECT_EQ(least, std::is_signed_v<T> ? T(-5) : T(0));
    EXPECT_EQ(most, std::is_signed_v<T> ? T(contenders - 6) : T(-1));
    EXPECT_EQ(by_exchange, T(contenders >> 4));
  }
};

template <typename... Types> struct counters_of : counters<Types>... {
  void count(int i) { (counters<Types>::count(i), ...); }
  void expect_all_counted() const { (counters<Types>::expect_all_counted(), ...); }
};

TEST(Atomics, LoseNoUpdateOfAnyType) {
  using all = counters_of<int, unsigned, long long, unsigned long, float, double>;
  contend(contenders, all(), [](all &state, int i) { state.count(i); }).expect_all_counted();
}

TEST(Atomics, CombineBitsMovePointersAndExchange) {
  struct state {
    uint64_t set;
    uint32_t cleared;
    int toggled;
    double *cursor;
    int token;
    int tokens_taken;
    int legacy;
  };
  std::vector<double> space(contenders);
  const state got =
      contend(contenders, state{0, ~0U, 0, space.data(), 0, 0, 0}, [](state &s, int i) {
        atomically(s.set) |= uint64_t(1) << i % 63;
        atomically(s.cleared) &= ~(1U << i % 31);
        atomically(s.toggled) ^= i + 1;
        atomically(s.cursor)++;
        atomically(s.tokens_taken) += atomically(s.token).exchange(i);
        sycl::atomic_fetch_add(sycl::atomic<int>(sycl::global_ptr<int>(&s.legacy)), 3);
      });
  EXPECT_EQ(got.set, ~uint64_t(0) >> 1);
  EXPECT_EQ(got.cleared, 1U << 31);
  EXPECT_EQ(got.toggled, contenders); // 1 ^ 2 ^ ... ^ n, for a multiple of four
  EXPECT_EQ(got.cursor, space.data() + contenders);
  EXPECT_EQ(got.tokens_taken + got.token, contenders * (contenders - 1) / 2);
  EXPECT_EQ(got.legacy, 3 * contenders);
}

TEST(Atomics, OnTheHostReturnTheRightValueAndCompareBits) {
  float value = NAN;
  float expected = 1;
  EXPECT_FALSE(atomically(value).compare_exchange_strong(expected, 2));
  EXPECT_TRUE(atomically(value).compare_exchange_strong(expected, 2));
  EXPECT_EQ(atomically(value)++, 2);
  EXPECT_EQ(atomically(value) -= 0.5F, 2.5F);
}

TEST(LocalMemory, TakesGroupCopiesAndAtomics) {
  constexpr size_t length = 50;
  const auto data = pinned_array<float>(2 * length);
  std::iota(data.get(), data.get() + 2 * length, 0.0F);
  queue().submit([&](sycl::handler &handler) {
    const sycl::local_accessor<float> tile(length, handler);
    const sycl::global_ptr<float> global = data.get();
    handler.parallel_for(sycl::nd_range<2>({3, 7}, {3, 7}), [=](sycl::nd_item<2> item) {
      const sycl::local_ptr<float> local = tile;
      item.wait_for(item.async_work_group_copy(local, global, length, 2));
      for (size_t i = 0; i < length; ++i)
        sycl::atomic_ref<float, memory_order::relaxed, sycl::memory_scope::work_group,
                         sycl::access::address_space::local_space>(local[i]) += 1;
      item.barrier();
      item.get_group().async_work_group_copy(global + 1, local, length, 2).wait();
    });
  });
  queue().wait_and_throw();
  for (size_t i = 0; i < 2 * length; ++i)
    ASSERT_EQ(data[i], float(i % 2 == 0 ? i : i - 1 + 21));
}

TEST(HierarchicalKernels, ShareGroupVariablesAndKeepPrivateOnes) {
  const auto got = pinned_array<size_t>(24);
  queue().submit([&](sycl::handler &handler) {
    const auto kernel = [out = got.get()](sycl::group<2> group) {
      size_t sum = 0;
      sycl::private_memory<size_t, 2> mine(group);
      group.parallel_for_work_item([&](sycl::h_item<2> item) {
        mine(item) = item.get_global().get_linear_id();
        sum += group.get_group_id(0) + 1;
      });
      group.parallel_for_work_item(
          [&](sycl::h_item<2> item) { out[mine(item)] = 100 * sum + mine(item); });
    };
    handler.parallel_for_work_group(sycl::range<2>(2, 2), sycl::range<2>(2, 3), kernel);
  });
  queue().wait_and_throw();
  for (size_t i = 0; i < 24; ++i)
    ASSERT_EQ(got[i], (i < 12 ? 600 : 1200) + i);
}

/// gpu_code_test.py looks at its loads.
struct scale_and_add {
  sycl::float4 *vectors;
  void operator()(size_t i) const { vectors[i] = vectors[i + 1] + 3.0F * vectors[i + 2]; }
};

TEST(Vectors, AreOperandsWhereTheyLie) {
  const auto vectors = pinned_array<sycl::float4>(3);
  vectors[1] = {1, 2, 3, 4};
  vectors[2] = {10, 20, 30, 40};
  queue().parallel_for(1, scale_and_add{vectors.get()}).wait_and_throw();
  EXPECT_TRUE(sycl::all(vectors[0] == sycl::float4(31, 62, 93, 124)));
}

} // namespace
