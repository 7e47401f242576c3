// Over a layer that has the driver's sub-groups seem to run in lockstep.
#include "../kernel_library/pinned_array.hpp"

#include <gmock/gmock.h>

namespace tandem::test {
namespace {

template <class Compute> uint32_t last_result(size_t items, Compute compute) {
  const auto results = pinned_array<uint32_t>(items);
  queue().parallel_for(sycl::nd_range<1>(items, items),
                       [compute, out = results.get()](sycl::nd_item<1> item) {
                         out[item.get_local_id(0)] = compute(item);
                       });
  queue().wait_and_throw();
  return results[items - 1];
}

auto is_refused(const char *words) {
  return testing::Throws<sycl::exception>(
      testing::AllOf(testing::Property(&sycl::exception::code, sycl::errc::kernel_not_supported),
                     testing::Property(&sycl::exception::what, testing::HasSubstr(words))));
}

TEST(lockstep, group_algorithms_need_full_sub_groups) {
  const auto count = [](sycl::nd_item<1> item) {
    const auto one = static_cast<uint32_t>(item.get_local_id(0) < 1000);
    return sycl::reduce_over_group(item.get_group(), one, sycl::plus<>());
  };
  EXPECT_EQ(last_result(48, count), 48);
  EXPECT_EQ(last_result(7, count), 7);
  EXPECT_THAT([&] { last_result(40, count); }, is_refused("40 work-items is no multiple of 16"));
}

TEST(lockstep, sub_groups_that_take_different_paths_are_refused) {
  const auto swap = [](sycl::nd_item<1> item) {
    const sycl::sub_group lanes = item.get_sub_group();
    const uint32_t lane = lanes.get_local_linear_id();
    return lanes.get_group_linear_id() == 1 ? sycl::permute_group_by_xor(lanes, lane, 1) : 0;
  };
  EXPECT_THAT([&] { last_result(32, swap); }, is_refused("may take different paths"));
}

TEST(lockstep, a_vote_needs_even_a_lone_sub_group_to_be_full) {
  const auto vote = [](sycl::nd_item<1> item) {
    return sycl::any_of_group(item.get_sub_group(), item.get_local_id(0) == 3);
  };
  EXPECT_EQ(last_result(16, vote), 1);
  EXPECT_THAT([&] { last_result(7, vote); }, is_refused("7 work-items is no multiple of 16"));
}

TEST(lockstep, other_kernels_take_any_size) {
  EXPECT_EQ(last_result(40, [](sycl::nd_item<1> item) { return item.get_local_id(0); }), 39);
}

} // namespace
} // namespace tandem::test
