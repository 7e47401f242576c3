// Kernels in the manner of CUDA's, which count on 32 work-items that run in step.
#include "group_run.hpp"

#include <gtest/gtest.h>

namespace tandem::test {
namespace {

constexpr int warp = 32;
constexpr int size = 3 * warp;

class volatile_local_memory : public testing::Test {
  void SetUp() override {
    if (!queue().get_device().is_cpu() || queue().get_backend() == sycl::backend::opencl)
      GTEST_SKIP() << "the driver decides which work-items run in step";
  }
};

TEST_F(volatile_local_memory, carries_a_scan_of_each_warp) {
  const auto kernel = [](sycl::nd_item<1> item, volatile int *local) {
    const int id = id_of(item);
    local[id] = id;
    for (int distance = 1; distance < warp; distance *= 2)
      if (id % warp >= distance)
        local[id] = local[id] + local[id - distance];
    return local[id];
  };
  EXPECT_EQ(run(size, kernel), expected(size, [](int, int id) {
              return (id / warp * warp + id) * (id % warp + 1) / 2;
            }));
}

TEST_F(volatile_local_memory, carries_the_last_steps_of_a_reduction) {
  const auto kernel = [](sycl::nd_item<1> item, volatile int *local) {
    const int id = id_of(item);
    local[id] = id;
    item.barrier();
    if (id < warp) {
      local[id] = local[id] + local[id + warp] + local[id + 2 * warp];
      local[id] = local[id] + local[id + 16];
      local[id] = local[id] + local[id + 8];
      local[id] = local[id] + local[id + 4];
      local[id] = local[id] + local[id + 2];
      local[id] = local[id] + local[id + 1];
    }
    item.barrier();
    return local[0];
  };
  EXPECT_EQ(run(size, kernel), expected(size, [](int, int) { return size * (size - 1) / 2; }));
}

TEST_F(volatile_local_memory, is_not_needed_before_rounds_that_end_in_a_barrier) {
  const auto kernel = [](sycl::nd_item<1> item, int *local) {
    const int id = id_of(item);
    local[id] = id + 1000 * static_cast<int>(item.get_group(0));
    for (int distance = 1; distance < size_of(item) / 3; distance *= 2) {
      if (id % (2 * distance) == 0)
        local[id] += local[id + distance];
      sycl::group_barrier(item.get_sub_group());
    }
    return local[id / warp * warp];
  };
  EXPECT_EQ(run<warp>(size, kernel), expected(size, [](int group, int id) {
              return warp * (1000 * group + id / warp * warp) + warp * (warp - 1) / 2;
            }));
}

TEST_F(volatile_local_memory, in_a_branch_does_not_disturb_a_shuffle) {
  const auto kernel = [](sycl::nd_item<1> item, volatile int *local) {
    const int id = id_of(item);
    if (id % 3 == 0)
      local[id] = id;
    return sycl::permute_group_by_xor(item.get_sub_group(), id, 1);
  };
  EXPECT_EQ(run(size, kernel), expected(size, [](int, int id) { return id ^ 1; }));
}

} // namespace
} // namespace tandem::test
