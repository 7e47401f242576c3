#include "fixture.hpp"

#include <numeric>

namespace tandem::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using reductions = with_queue;

constexpr sycl::property::reduction::initialize_to_identity afresh;

/// Has neither an identity nor a default constructor.
struct interval {
  interval(int first, int last) : low(first), high(last) {}
  int low;
  int high;
};

struct hull {
  interval operator()(interval left, interval right) const {
    return {std::min(left.low, right.low), std::max(left.high, right.high)};
  }
};

TEST_F(reductions, a_pair_finds_the_place_of_the_minimum) {
  using placed = std::pair<int, int>;
  auto least = filled(1, placed(INT_MAX, 0));
  m_queue
      .parallel_for(
          1000, sycl::reduction(least.data(), placed(INT_MAX, 0), sycl::minimum<placed>()),
          [](int at, auto &so_far) { so_far.combine(placed((at - 617) * (at - 617), at)); })
      .wait();
  EXPECT_EQ(least[0], placed(0, 617));
}

TEST_F(reductions, every_item_of_a_box_counts_once) {
  const sycl::range<3> boxes[] = {{1, 1, 1},   {2, 0, 3},   {1, 1, 257},   {300, 1, 1},
                                  {7, 11, 13}, {3, 500, 2}, {101, 99, 103}};
  for (const sycl::range<3> &box : boxes) {
    auto sums = filled<std::uint64_t>(2, 5);
    m_queue
        .parallel_for(box, sycl::reduction(sums.data(), sycl::plus<>()),
                      sycl::reduction(sums.data() + 1, sycl::plus<>(), afresh),
                      [](sycl::item<3> item, auto &count, auto &mixed) {
                        ++count;
                        mixed += (item[0] + 1) * (item[1] + 1) * (item[2] + 1);
                      })
        .wait();
    const sycl::range<3> triangles = box * (box + 1) / 2;
    EXPECT_THAT(sums, ElementsAre(5 + box.size(), triangles.size()));
  }
}

TEST_F(reductions, any_number_of_groups_joins_up) {
  for (const std::size_t groups : {0, 1, 2, 2048, 2049, 63 * 2048, 63 * 2048 + 1}) {
    auto sum = filled<std::uint64_t>(1, 5);
    const std::size_t count = groups * 6;
    m_queue
        .parallel_for(
            sycl::nd_range<2>({2 * groups, 3}, {2, 3}),
            sycl::reduction(sum.data(), sycl::plus<>(), afresh),
            [](sycl::nd_item<2> item, auto &ids) { ids += item.get_global_linear_id() + 1; })
        .wait();
    EXPECT_EQ(sum[0], count * (count + 1) / 2) << groups;
  }
}

TEST_F(reductions, an_operation_needs_no_identity) {
  auto bounds = filled(1, interval(500, 500));
  const auto widen = [&](std::size_t count) {
    m_queue
        .parallel_for(count, sycl::reduction(bounds.data(), hull()),
                      [](int index, auto &seen) {
                        if (index % 100 == 99)
                          seen.combine({index, index});
                      })
        .wait();
    return std::pair(bounds[0].low, bounds[0].high);
  };
  EXPECT_EQ(widen(50), std::pair(500, 500));
  EXPECT_EQ(widen(150), std::pair(99, 500));
  EXPECT_EQ(widen(10050), std::pair(99, 9999));
  EXPECT_EQ(error_of([&] { sycl::reduction(bounds.data(), hull(), afresh); }), sycl::errc::invalid);
}

TEST_F(reductions, a_span_reduces_each_element) {
  auto bins = filled(5, 1);
  m_queue
      .parallel_for(5000, sycl::reduction(sycl::span<int, 5>(bins.data(), 5), sycl::plus<>()),
                    [](sycl::id<1> index, auto &counts) { counts[index[0] % 5] += 2; })
      .wait();
  EXPECT_THAT(bins, Each(2001));
}

TEST_F(reductions, a_float_sum_repeats_to_the_bit) {
  constexpr std::size_t count = 300007;
  auto sums = filled(8, 0.0F);
  for (float &sum : sums)
    m_queue.parallel_for(count, sycl::reduction(&sum, sycl::plus<>()), [](int index, auto &total) {
      total += 1.0F / static_cast<float>(index + 1);
    });
  m_queue.wait();
  EXPECT_NEAR(sums[0], 13.18878, 1e-3);
  EXPECT_THAT(sums, Each(sums[0]));
}

TEST_F(reductions, a_buffer_of_several_elements_is_refused) {
  sycl::buffer<int> pair(2);
  EXPECT_EQ(error_of([&] {
              m_queue.submit(
                  [&](sycl::handler &handler) { sycl::reduction(pair, handler, sycl::plus<>()); });
            }),
            sycl::errc::invalid);
}

} // namespace
} // namespace tandem::test
