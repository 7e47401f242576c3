// Groups that load and store several elements for each work-item.
#include "fixture.hpp"

#include <numeric>

namespace tandem::test {
namespace {

namespace ext = sycl::ext::oneapi::experimental;
using group_transfers = with_queue;

TEST_F(group_transfers, a_blocked_load_and_a_striped_store_transpose_in_place) {
  constexpr int items = 24, each = 3;
  auto numbers = filled(items * each, 0);
  std::iota(numbers.begin(), numbers.end(), 0);
  m_queue
      .parallel_for(sycl::nd_range<2>({4, 6}, {4, 6}),
                    [data = numbers.data()](sycl::nd_item<2> item) {
                      int own[each];
                      ext::group_load(item.get_group(), data, sycl::span<int, each>(own));
                      ext::group_store(
                          item.get_group(), sycl::span<int, each>(own), data,
                          ext::properties{ext::full_group, ext::data_placement_striped});
                    })
      .wait_and_throw();
  for (int place = 0; place < items * each; ++place)
    EXPECT_EQ(numbers[place], place % items * each + place / items);
}

TEST_F(group_transfers, vectors_and_scalars_are_converted) {
  constexpr int items = 5;
  auto numbers = filled(items * 2, 0);
  auto results = filled(items, 0.0F);
  std::iota(numbers.begin(), numbers.end(), 1);
  m_queue
      .parallel_for(sycl::nd_range<1>(items, items),
                    [in = numbers.data(), out = results.data()](sycl::nd_item<1> item) {
                      sycl::float2 pair;
                      short single = 0;
                      ext::group_load(item.get_group(), in, pair,
                                      ext::properties{ext::data_placement_striped});
                      ext::group_load(item.get_group(), in + 1, single);
                      ext::group_store(item.get_group(), pair.x() / 2 + pair.y() * single, out);
                    })
      .wait_and_throw();
  for (int id = 0; id < items; ++id)
    EXPECT_EQ(results[id], float(id + 1) / 2 + float((id + 1 + items) * (id + 2)));
}

} // namespace
} // namespace tandem::test
