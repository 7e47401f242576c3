// Parts of a sub-group exchange values while its other lanes are elsewhere.
#include "device_run.hpp"

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <random>

namespace tandem::test {
namespace {

namespace ext = sycl::ext::oneapi::experimental;
using words = std::vector<uint32_t>;

static_assert(ext::is_fixed_topology_group_v<sycl::sub_group> &&
              !ext::is_user_constructed_group_v<sycl::group<2>> &&
              ext::is_user_constructed_group_v<ext::fixed_size_group<4, sycl::sub_group>> &&
              !ext::is_fixed_topology_group_v<ext::opportunistic_group>);

constexpr size_t groups = 6;

/// It does not commute, so results show the order of the members.
struct first_odd {
  uint32_t operator()(uint32_t a, uint32_t b) const { return a % 2 != 0 ? a : b; }
};

uint32_t mix(std::initializer_list<uint32_t> values) {
  uint32_t mixed = 0;
  for (const uint32_t value : values)
    mixed = (mixed ^ value) * 2654435761U + (mixed >> 15);
  return mixed;
}

template <class Group> uint32_t cooperate(Group group, uint32_t x) {
  const uint32_t own = group.get_local_linear_id(), count = group.get_local_linear_range();
  const uint32_t next = sycl::shift_group_left(group, x);
  const uint32_t across = sycl::permute_group_by_xor(group, x, 1);
  return mix({own, count, sycl::reduce_over_group(group, x, first_odd()),
              sycl::exclusive_scan_over_group(group, x, sycl::plus<>()),
              sycl::select_from_group(group, x, x % count), own + 1 < count ? next : 0,
              (own ^ 1) < count ? across : 0, sycl::any_of_group(group, x % 8 == 0)});
}

/// The same on the host, for each set of the first `count` lanes that have the same key.
void cooperate(uint32_t *x, size_t count, const std::function<int(size_t)> &key) {
  const words before(x, x + count);
  for (size_t lane = 0; lane < count; ++lane) {
    if (key(lane) < 0)
      continue;
    words part;
    uint32_t own = 0, sum = 0;
    for (size_t other = 0; other < count; ++other) {
      if (key(other) != key(lane))
        continue;
      part.push_back(before[other]);
      own += other < lane;
      sum += other < lane ? before[other] : 0;
    }
    uint32_t odd = part[0];
    for (const uint32_t value : part)
      odd = first_odd()(odd, value);
    const auto member = [&](size_t number) { return number < part.size() ? part[number] : 0; };
    x[lane] = mix({own, uint32_t(part.size()), odd, sum, part[before[lane] % part.size()],
                   member(own + 1), member(own ^ 1),
                   std::ranges::any_of(part, [](uint32_t value) { return value % 8 == 0; })});
  }
}

/// Runs `on_device(lanes, x)` on random words, and `on_host(x, count)` on those of each sub-group.
template <size_t Width, class Device, class Host>
void compare(size_t group_size, Device on_device, Host on_host) {
  if (!has_sub_groups_of(Width))
    return;
  std::mt19937 random(group_size);
  words wanted(groups * group_size);
  std::ranges::generate(wanted, std::ref(random));
  const words got = outputs_of<uint32_t>(wanted.size(), [&](sycl::handler &handler, uint32_t *x) {
    std::ranges::copy(wanted, x);
    handler.parallel_for(sycl::nd_range<1>(wanted.size(), group_size),
                         [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(Width)]] {
                           uint32_t &own = x[item.get_global_id(0)];
                           own = on_device(item.get_sub_group(), own);
                         });
  });
  for (size_t first = 0; first < wanted.size(); first += group_size)
    for (size_t lane = 0; lane < group_size; lane += Width)
      on_host(&wanted[first + lane], std::min(Width, group_size - lane));
  EXPECT_EQ(got, wanted) << "sub-groups of " << Width << " in groups of " << group_size;
}

TEST(sub_group_parts, the_sides_of_a_ballot_work_apart_and_meet_again) {
  const auto on_device = [](sycl::sub_group lanes, uint32_t x) {
    const bool is_few = x % 3 == 0;
    const auto side = ext::get_ballot_group(lanes, is_few);
    if (is_few) {
      for (uint32_t round = 0; round < side.get_local_linear_range(); ++round)
        x = cooperate(side, x);
    } else {
      x = sycl::group_broadcast(side, x) + x + side.get_group_linear_id();
    }
    return x + sycl::reduce_over_group(lanes, x, sycl::plus<>());
  };
  const auto on_host = [](uint32_t *x, size_t count) {
    const words first(x, x + count);
    const auto is_few = [](uint32_t value) { return value % 3 == 0; };
    for (auto round = std::ranges::count_if(first, is_few); round > 0; --round)
      cooperate(x, count, [&](size_t lane) { return is_few(first[lane]) ? 0 : -1; });
    uint32_t sum = 0;
    for (size_t lane = 0; lane < count; ++lane) {
      x[lane] += is_few(first[lane]) ? 0 : *std::ranges::find_if_not(first, is_few);
      sum += x[lane];
    }
    std::for_each(x, x + count, [&](uint32_t &value) { value += sum; });
  };
  for (const size_t size : {1, 64, 75}) {
    compare<1>(size, on_device, on_host);
    compare<8>(size, on_device, on_host);
    compare<32>(size, on_device, on_host);
  }
}

TEST(sub_group_parts, runs_of_lanes_nest_and_take_their_own_time) {
  const auto on_device = [](sycl::sub_group lanes, uint32_t x) {
    const auto pair = ext::get_fixed_size_group<2>(lanes);
    const auto four = ext::get_fixed_size_group<4>(lanes);
    for (uint32_t round = 0; round <= four.get_group_linear_id(); ++round) {
      if ((pair.get_group_linear_id() + round) % 3 == 0)
        x = cooperate(pair, x);
      x = cooperate(four, x);
    }
    return x + four.get_group_linear_range();
  };
  const auto on_host = [](uint32_t *x, size_t count) {
    for (size_t round = 0; round < count / 4; ++round) {
      cooperate(x, count, [&](size_t lane) {
        return lane / 4 >= round && (lane / 2 + round) % 3 == 0 ? int(lane / 2) : -1;
      });
      cooperate(x, count, [&](size_t lane) { return lane / 4 >= round ? int(lane / 4) : -1; });
    }
    std::for_each(x, x + count, [&](uint32_t &value) { value += count / 4; });
  };
  compare<8>(52, on_device, on_host);
  compare<32>(52, on_device, on_host);
}

TEST(sub_group_parts, a_tangle_holds_the_lanes_of_one_branch_in_one_round) {
  const auto on_device = [](sycl::sub_group lanes, uint32_t x) {
    const uint32_t path = x;
    for (uint32_t round = 0; round < path % 7; ++round) {
      if ((path >> (8 + round)) % 2 == 0)
        continue;
      x = cooperate(ext::get_tangle_group(lanes), x);
    }
    if (path % 5 == 0)
      return x + ext::get_tangle_group(lanes).get_local_linear_range();
    return x + ext::get_tangle_group(lanes).get_local_linear_range();
  };
  const auto on_host = [](uint32_t *x, size_t count) {
    const words path(x, x + count);
    for (uint32_t round = 0; round < 7; ++round)
      cooperate(x, count, [&](size_t lane) {
        return round < path[lane] % 7 && (path[lane] >> (8 + round)) % 2 != 0 ? 0 : -1;
      });
    const size_t early = std::ranges::count_if(path, [](uint32_t each) { return each % 5 == 0; });
    for (size_t lane = 0; lane < count; ++lane)
      x[lane] += path[lane] % 5 == 0 ? early : count - early;
  };
  if (queue().get_device().has(sycl::aspect::ext_oneapi_tangle_group))
    return compare<32>(75, on_device, on_host);
  try {
    compare<32>(75, on_device, on_host);
    EXPECT_FALSE(has_sub_groups_of(32));
  } catch (const sycl::exception &refusal) {
    EXPECT_EQ(refusal.code(), sycl::errc::kernel_not_supported);
    EXPECT_NE(std::string(refusal.what()).find("use a ballot_group"), std::string::npos);
  }
}

uint32_t in_a_tangle(sycl::sub_group lanes, uint32_t x) {
  return cooperate(ext::get_tangle_group(lanes), x);
}

TEST(sub_group_parts, a_tangle_on_the_way_out_of_loops_holds_the_lanes_of_one_round) {
  if (!queue().get_device().has(sycl::aspect::ext_oneapi_tangle_group))
    return;
  const auto on_device = [](sycl::sub_group lanes, uint32_t x) {
    const uint32_t path = x;
    for (uint32_t round = 0;; ++round) {
      if (round == path % 3) {
        x = in_a_tangle(lanes, x);
        break;
      }
    }
    x = in_a_tangle(lanes, x);
    for (uint32_t outer = 0; outer < 3; ++outer)
      for (uint32_t inner = 0; inner < 2; ++inner)
        if (2 * outer + inner == path % 7)
          return in_a_tangle(lanes, x);
    return x;
  };
  const auto on_host = [](uint32_t *x, size_t count) {
    const words path(x, x + count);
    cooperate(x, count, [&](size_t lane) { return int(path[lane] % 3); });
    cooperate(x, count, [](size_t) { return 0; });
    cooperate(x, count, [&](size_t lane) { return path[lane] % 7 < 6 ? int(path[lane] % 7) : -1; });
  };
  compare<32>(75, on_device, on_host);
}

TEST(sub_group_parts, a_barrier_and_a_joint_scan_order_the_memory_of_their_part) {
  constexpr uint32_t items = 64, each = 3;
  const words got = outputs_of<uint32_t>(items, [&](sycl::handler &handler, uint32_t *out) {
    const sycl::local_accessor<uint32_t> shared(size_t{items} * each, handler);
    handler.parallel_for(sycl::nd_range<1>(items, items), [=](sycl::nd_item<1> item) {
      const auto four = ext::get_fixed_size_group<4>(item.get_sub_group());
      const uint32_t id = item.get_local_id(0), own = four.get_local_linear_id();
      if (id / 4 % 2 != 0) {
        uint32_t *first = &shared[size_t{id - own} * each];
        ext::group_store(four, sycl::vec<uint32_t, each>(id), first);
        sycl::joint_inclusive_scan(four, first, first + ptrdiff_t{4} * each, first, sycl::plus<>());
      }
      sycl::group_barrier(item.get_group());
      out[id] = shared[size_t{id | 4} * each + each - 1];
    });
  });
  for (uint32_t id = 0, sum = 0; id < items; ++id) {
    sum = (id % 4 == 0 ? 0 : sum) + (id | 4) * each;
    EXPECT_EQ(got[id], sum) << id;
  }
}

} // namespace
} // namespace tandem::test
