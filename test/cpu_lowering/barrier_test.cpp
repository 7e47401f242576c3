#include "group_run.hpp"

#include <gtest/gtest.h>

#include <numeric>

namespace tandem::test {
namespace {

/// The `value` of the next work-item.
int rotate(sycl::nd_item<1> item, int *local, int value) {
  local[id_of(item)] = value;
  item.barrier();
  const int next = local[(id_of(item) + 1) % size_of(item)];
  item.barrier();
  return next;
}

TEST(barrier, parts_writes_from_reads_in_groups_of_any_size) {
  for (const int size : {1, 2, 63, 64, 65, 1024})
    EXPECT_EQ(run(size, [](auto item, int *local) { return rotate(item, local, id_of(item)); }),
              expected(size, [&](int, int id) { return (id + 1) % size; }));
}

TEST(barrier, works_in_nested_loops_whose_lengths_differ_between_groups) {
  const auto kernel = [](sycl::nd_item<1> item, int *local) {
    int value = id_of(item);
    for (size_t outer = 0; outer < item.get_group(0); ++outer)
#pragma unroll
      for (size_t inner = 0; inner <= outer; ++inner)
        value = rotate(item, local, value);
    return value;
  };
  EXPECT_EQ(run(10, kernel),
            expected(10, [](int group, int id) { return (id + group * (group + 1) / 2) % 10; }));
}

TEST(barrier, stays_one_between_two_branches_on_the_same_condition) {
  const auto kernel = [](sycl::nd_item<1> item, int *local) {
    const int id = id_of(item);
    local[id] = 1;
    item.barrier();
    for (int distance = 1; distance < size_of(item); distance *= 2) {
      int sum = 0;
      if (id >= distance)
        sum = local[id - distance] + local[id];
      item.barrier();
      if (id >= distance)
        local[id] = sum;
      item.barrier();
    }
    return local[id];
  };
  for (const int size : {40, 256})
    EXPECT_EQ(run(size, kernel), expected(size, [](int, int id) { return id + 1; }));
}

TEST(barrier, works_in_both_arms_of_a_branch) {
  const auto kernel = [](sycl::nd_item<1> item, int *local) {
    if (item.get_group(0) == 1)
      return -rotate(item, local, id_of(item));
    return rotate(item, local, rotate(item, local, id_of(item)));
  };
  EXPECT_EQ(run(9, kernel), expected(9, [](int group, int id) {
              return group == 1 ? -((id + 1) % 9) : (id + 2) % 9;
            }));
}

TEST(barrier, works_in_a_loop_that_local_memory_ends) {
  const auto kernel = [](sycl::nd_item<1> item, int *local) {
    int rounds = 0;
    for (bool again = true; again; ++rounds) {
      if (id_of(item) == rounds)
        *local = rounds < 4;
      item.barrier();
      again = *local;
      item.barrier();
    }
    return rounds;
  };
  EXPECT_EQ(run(8, kernel), std::vector(groups * 8, 5));
}

TEST(barrier, does_not_wait_for_work_items_that_have_returned) {
  if (!barriers_ignore_returned_items())
    GTEST_SKIP();
  const auto kernel = [](sycl::nd_item<1> item, int *local) {
    if (id_of(item) >= 5)
      return -1;
    local[id_of(item)] = id_of(item);
    item.barrier();
    return local[4 - id_of(item)];
  };
  EXPECT_EQ(run(40, kernel), expected(40, [](int, int id) { return std::max(4 - id, -1); }));
}

TEST(private_state, of_every_width_outlives_a_barrier) {
  const auto kernel = [](sycl::nd_item<1> item, int *local) {
    const int id = rotate(item, local, (id_of(item) + size_of(item) - 1) % size_of(item));
    const bool odd = id % 2 == 1;
    const sycl::half half = id;
    const double real = id * 0.5;
    const sycl::vec<float, 16> vector(id);
    const __int128 wide = __int128{id} << 100;
    rotate(item, local, 0);
    return odd + int(half) + int(2 * real) + int(vector[id % 16]) + int(wide >> 100);
  };
  EXPECT_EQ(run(70, kernel), expected(70, [](int, int id) { return id % 2 + 4 * id; }));
}

TEST(private_state, keeps_its_address_and_alignment) {
  const auto kernel = [](sycl::nd_item<1> item, int *local) {
    alignas(256) int array[5];
    std::iota(array, array + 5, id_of(item));
    int *volatile escaped = array + id_of(item) % 5;
    rotate(item, local, 0);
    return *escaped + int(reinterpret_cast<uintptr_t>(escaped - id_of(item) % 5) % 256);
  };
  EXPECT_EQ(run(33, kernel), expected(33, [](int, int id) { return id + id % 5; }));
}

TEST(private_state, may_be_large) {
  const auto kernel = [](sycl::nd_item<1> item, int *local) {
    int array[2000];
    std::iota(array, array + 2000, id_of(item));
    return array[rotate(item, local, 7 * id_of(item))];
  };
  EXPECT_EQ(run(256, kernel), expected(256, [](int, int id) { return id + (id + 1) % 256 * 7; }));
}

template <int Width> void check_sub_groups() {
  if (!has_sub_groups_of(Width))
    GTEST_SKIP() << "the device has no sub-groups of " << Width;
  // Sub-groups take different numbers of turns, and meet again at a work-group barrier.
  const auto kernel = [](sycl::nd_item<1> item, int *local) {
    const sycl::sub_group lanes = item.get_sub_group();
    int sum = 0;
    for (size_t turn = 0; turn <= lanes.get_group_linear_id(); ++turn)
      sum += sycl::reduce_over_group(lanes, id_of(item), sycl::plus<>());
    return rotate(item, local, sum) * 100 + int(lanes.get_max_local_range()[0]);
  };
  for (const int size : {1, Width - 1, Width, 2 * Width + 3})
    EXPECT_EQ(run<Width>(size, kernel), expected(size, [&](int, int id) {
                const int number = (id + 1) % size / Width;
                const int first = number * Width;
                const int end = std::min(first + Width, size);
                return (number + 1) * (first + end - 1) * (end - first) / 2 * 100 + Width;
              }));
}

TEST(sub_groups, of_8_may_end_with_a_short_one) { check_sub_groups<8>(); }
TEST(sub_groups, of_16_may_end_with_a_short_one) { check_sub_groups<16>(); }
TEST(sub_groups, of_32_may_end_with_a_short_one) { check_sub_groups<32>(); }

TEST(local_memory, is_apart_from_what_group_algorithms_use) {
  const auto kernel = [](sycl::nd_item<1> item, int *local) {
    local[id_of(item)] = id_of(item);
    const int sum = sycl::reduce_over_group(item.get_group(), id_of(item), sycl::plus<>());
    return sum + local[size_of(item) - 1 - id_of(item)];
  };
  EXPECT_EQ(run(100, kernel), expected(100, [](int, int id) { return 4950 + 99 - id; }));
}

TEST(local_memory, takes_atomic_updates_from_every_work_item) {
  const auto kernel = [](sycl::nd_item<1> item, int *local) {
    local[id_of(item)] = 0;
    item.barrier();
    sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::work_group>(
        local[id_of(item) % 2]) += id_of(item);
    item.barrier();
    return local[id_of(item) % 2];
  };
  EXPECT_EQ(run(100, kernel), expected(100, [](int, int id) { return id % 2 ? 2500 : 2450; }));
}

} // namespace
} // namespace tandem::test
