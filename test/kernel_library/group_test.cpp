// Group functions and algorithms, at awkward group sizes and every sub-group size of the device.
#include "pinned_array.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

namespace {

using tandem::test::pinned_array;
using tandem::test::queue;

constexpr size_t groups = 2;
constexpr size_t group_sizes[] = {1, 3, 8, 31, 32, 33, 100, 512, 1023};

/// x -> scale x + offset. Composition does not commute, has no known identity and is 12 bytes wide.
struct affine {
  uint32_t scale;
  uint32_t offset;
  uint32_t steps;
  bool operator==(const affine &) const = default;
};
struct compose {
  affine operator()(affine a, affine b) const {
    return {a.scale * b.scale, a.offset * b.scale + b.offset, a.steps + b.steps};
  }
};

int number_of(size_t i) { return static_cast<int>(i * 7919 % 201) - 100; }
affine map_of(size_t i) { return {uint32_t(2 * i + 3), uint32_t(i * i + 1), 1}; }

struct outcome {
  int sum;
  float float_sum;
  double double_sum;
  int sum_before;
  int from_last;
  bool any_large;
  affine composed;
  affine composed_so_far;
  bool operator==(const outcome &) const = default;
};

/// The collectives follow each other with nothing between, as they share their scratch memory.
template <typename Group> outcome cooperate(Group group, size_t i) {
  const int x = number_of(i);
  return {sycl::reduce_over_group(group, x, sycl::plus<>()),
          sycl::reduce_over_group(group, float(x), sycl::plus<>()),
          sycl::reduce_over_group(group, x, 0.5, sycl::plus<>()),
          sycl::exclusive_scan_over_group(group, x, sycl::plus<>()),
          sycl::group_broadcast(group, x, group.get_local_linear_range() - 1),
          sycl::any_of_group(group, x > 95),
          sycl::reduce_over_group(group, map_of(i), compose()),
          sycl::inclusive_scan_over_group(group, map_of(i), compose())};
}

/// Checks the members [first, end) of one group.
void expect_outcomes(const outcome *got, size_t first, size_t end) {
  outcome wanted{};
  wanted.composed = wanted.composed_so_far = {1, 0, 0};
  for (size_t i = first; i < end; ++i) {
    wanted.sum += number_of(i);
    wanted.any_large |= number_of(i) > 95;
    wanted.composed = compose()(wanted.composed, map_of(i));
  }
  wanted.float_sum = float(wanted.sum);
  wanted.double_sum = wanted.sum + 0.5;
  wanted.from_last = number_of(end - 1);
  for (size_t i = first; i < end; ++i) {
    wanted.composed_so_far = compose()(wanted.composed_so_far, map_of(i));
    ASSERT_EQ(got[i], wanted) << "member " << i - first << " of " << end - first;
    wanted.sum_before += number_of(i);
  }
}

struct lane_view {
  uint32_t lane;
  uint32_t lanes;
  uint32_t ballot_count;
  float largest;
  size_t from_right;
  size_t from_left;
  size_t from_partner;
};

lane_view look_around(sycl::sub_group lanes, size_t i) {
  return {lanes.get_local_linear_id(),
          lanes.get_local_linear_range(),
          sycl::ext::oneapi::group_ballot(lanes, lanes.get_local_linear_id() % 2 == 0).count(),
          sycl::reduce_over_group(lanes, -float(i), sycl::maximum<>()),
          sycl::shift_group_left(lanes, i),
          sycl::shift_group_right(lanes, i, 2),
          sycl::permute_group_by_xor(lanes, i, 1)};
}

void expect_views(const lane_view *got, size_t first, size_t end) {
  const size_t lanes = end - first;
  for (size_t i = first; i < end; ++i) {
    const size_t lane = i - first;
    ASSERT_EQ(got[i].lane, lane);
    ASSERT_EQ(got[i].lanes, lanes);
    ASSERT_EQ(got[i].ballot_count, (lanes + 1) / 2);
    ASSERT_EQ(got[i].largest, -float(first));
    ASSERT_TRUE(lane + 1 >= lanes || got[i].from_right == i + 1);
    ASSERT_TRUE(lane < 2 || got[i].from_left == i - 2);
    ASSERT_TRUE((lane ^ 1) >= lanes || got[i].from_partner == first + (lane ^ 1));
  }
}

template <size_t Width> void check_collectives(size_t size) {
  const auto whole = pinned_array<outcome>(groups * size);
  const auto parts = pinned_array<outcome>(groups * size);
  const auto views = pinned_array<lane_view>(groups * size);
  const auto kernel = [whole = whole.get(), parts = parts.get(), views = views.get()](
                          sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(Width)]] {
    const size_t i = item.get_global_id(0);
    whole[i] = cooperate(item.get_group(), i);
    parts[i] = cooperate(item.get_sub_group(), i);
    views[i] = look_around(item.get_sub_group(), i);
  };
  queue().parallel_for(sycl::nd_range<1>(groups * size, size), kernel).wait_and_throw();
  for (size_t first = 0; first < groups * size; first += size) {
    expect_outcomes(whole.get(), first, first + size);
    for (size_t lane_0 = first; lane_0 < first + size; lane_0 += Width) {
      expect_outcomes(parts.get(), lane_0, std::min(lane_0 + Width, first + size));
      expect_views(views.get(), lane_0, std::min(lane_0 + Width, first + size));
    }
  }
}

struct joint_outcome {
  int sum;
  int sum_by_lanes;
  bool none_large;
};

template <size_t Width> void check_joint_algorithms(size_t size, size_t length) {
  const auto numbers = pinned_array<int>(length + 1);
  const auto maps = pinned_array<affine>(length + 1);
  const auto got = pinned_array<joint_outcome>(size);
  std::vector<int> sums(length + 1);
  std::vector<affine> composed(length + 1);
  for (size_t i = 0; i < length; ++i) {
    numbers[i] = number_of(i);
    maps[i] = map_of(i);
  }
  std::exclusive_scan(&numbers[0], &numbers[length], sums.begin(), 0);
  std::partial_sum(&maps[0], &maps[length], composed.begin(), compose());
  const int sum = std::accumulate(&numbers[0], &numbers[length], 0);
  const auto is_large = [](int x) { return x > 95; };
  const bool none_large = std::none_of(&numbers[0], &numbers[length], is_large);

  const auto kernel = [=, in = numbers.get(), maps = maps.get(), got = got.get()](
                          sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(Width)]] {
    const auto group = item.get_group();
    got[item.get_local_id(0)] = {
        sycl::joint_reduce(group, in, in + length, 7, sycl::plus<>()),
        sycl::joint_reduce(item.get_sub_group(), in, in + length, sycl::plus<>()),
        sycl::joint_none_of(group, in, in + length, is_large)};
    sycl::joint_exclusive_scan(group, in, in + length, in, sycl::plus<>());
    sycl::joint_inclusive_scan(group, maps, maps + length, maps, compose());
  };
  queue().parallel_for(sycl::nd_range<1>(size, size), kernel).wait_and_throw();
  for (size_t i = 0; i < size; ++i)
    ASSERT_EQ(std::tuple(got[i].sum, got[i].sum_by_lanes, got[i].none_large),
              std::tuple(sum + 7, sum, none_large));
  EXPECT_TRUE(std::equal(sums.begin(), sums.end(), numbers.get()));
  EXPECT_TRUE(std::equal(composed.begin(), composed.end(), maps.get()));
}

/// Calls `check(width, size)` for each sub-group size of the device and each group size it allows.
template <typename Check> void for_each_shape(Check check) {
  const sycl::device device = queue().get_device();
  const auto try_width = [&](auto width, size_t offered) {
    if (width != offered)
      return false;
    for (const size_t size : group_sizes) {
      SCOPED_TRACE(testing::Message() << "sub-groups of " << width << " in a group of " << size);
      if (size <= device.get_info<sycl::info::device::max_work_group_size>())
        check(width, size);
    }
    return true;
  };
  for (const size_t offered : device.get_info<sycl::info::device::sub_group_sizes>())
    EXPECT_TRUE(try_width(std::integral_constant<size_t, 1>(), offered) ||
                try_width(std::integral_constant<size_t, 8>(), offered) ||
                try_width(std::integral_constant<size_t, 16>(), offered) ||
                try_width(std::integral_constant<size_t, 32>(), offered))
        << "no kernel for sub-groups of " << offered;
}

TEST(Groups, CollectivesMatchTheHostAtEverySubGroupSize) {
  for_each_shape([](auto width, size_t size) { check_collectives<width>(size); });
}

TEST(Groups, JointAlgorithmsTakeRangesOfAnyLength) {
  for_each_shape([](auto width, size_t size) {
    for (const size_t length : {0, 1, 37, 1100}) {
      SCOPED_TRACE(testing::Message() << length << " elements");
      check_joint_algorithms<width>(size, length);
    }
  });
}

TEST(Groups, MembersAreOrderedWithTheLastDimensionFastest) {
  const sycl::range<3> local(2, 3, 7);
  const sycl::range<3> global = local * sycl::range<3>(3, 1, 2);
  const auto got = pinned_array<sycl::ulong4>(global.size());
  const auto kernel = [out = got.get()](sycl::nd_item<3> item) {
    const auto group = sycl::ext::oneapi::this_work_item::get_work_group<3>();
    const size_t i = item.get_global_linear_id();
    out[i] = {item.get_local_linear_id(), sycl::exclusive_scan_over_group(group, 1, sycl::plus<>()),
              item.get_group_linear_id(), sycl::group_broadcast(group, i, sycl::id<3>(1, 0, 2))};
  };
  queue().parallel_for(sycl::nd_range<3>(global, local), kernel).wait_and_throw();
  for (size_t i = 0; i < global.size(); ++i) {
    const sycl::id<3> at(i / 42, i / 14 % 3, i % 14);
    const size_t member = at[0] % 2 * 21 + at[1] * 7 + at[2] % 7;
    const size_t source = (at[0] / 2 * 2 + 1) * 42 + at[2] / 7 * 7 + 2;
    ASSERT_TRUE(
        sycl::all(got[i] == sycl::ulong4(member, member, at[0] / 2 * 2 + at[2] / 7, source)))
        << "work-item " << i;
  }
}

TEST(Groups, AnOpportunisticGroupWorksInABranchThatFewTake) {
  constexpr size_t count = 96;
  const auto places = pinned_array<size_t>(count / 3);
  const auto taken = pinned_array<uint32_t>(1);
  taken[0] = 0;
  const auto kernel = [places = places.get(), taken = taken.get()](sycl::nd_item<1> item) {
    if (item.get_global_id(0) % 3 != 0)
      return;
    const auto here = sycl::ext::oneapi::experimental::this_kernel::get_opportunistic_group();
    const sycl::atomic_ref<uint32_t, sycl::memory_order::relaxed, sycl::memory_scope::device> next(
        *taken);
    const uint32_t members = sycl::reduce_over_group(here, 1U, sycl::plus<>());
    const uint32_t first = sycl::group_broadcast(here, here.leader() ? next.fetch_add(members) : 0);
    sycl::group_barrier(here);
    if (sycl::all_of_group(here, members == here.get_local_linear_range()))
      places[first + sycl::exclusive_scan_over_group(here, 1U, sycl::plus<>())] =
          item.get_global_id(0);
  };
  queue().parallel_for(sycl::nd_range<1>(count, 32), kernel).wait_and_throw();
  std::sort(places.get(), places.get() + count / 3);
  for (size_t place = 0; place < count / 3; ++place)
    EXPECT_EQ(places[place], 3 * place);
}

} // namespace
