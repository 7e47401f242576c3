// Properties of kernels, and variables of work-groups.
#include "fixture.hpp"

#include <sycl/ext/intel/experimental/grf_size_properties.hpp>

namespace tandem::test {
namespace {

namespace syclex = sycl::ext::oneapi::experimental;
using kernel_properties = with_queue;

struct sums_its_sub_group {
  uint32_t *out;

  void operator()(sycl::nd_item<1> item) const {
    const sycl::sub_group lanes = item.get_sub_group();
    const auto id = static_cast<uint32_t>(item.get_local_id(0));
    out[id] = sycl::reduce_over_group(lanes, id, sycl::plus<>()) +
              1000 * sycl::any_of_group(lanes, id == 9);
  }
  auto get(syclex::properties_tag) const {
    return syclex::properties{syclex::sub_group_size<8>,
                              sycl::ext::intel::experimental::grf_size<256>};
  }
};

TEST_F(kernel_properties, come_from_the_kernel_and_from_the_launch) {
  auto sums = filled<uint32_t>(32, 0);
  const auto launch = [&](size_t group) {
    m_queue
        .parallel_for(sycl::nd_range<1>(32, group), syclex::properties{syclex::work_group_size<32>},
                      sums_its_sub_group{sums.data()})
        .wait();
  };
  launch(32);
  for (uint32_t id = 0; id < 32; ++id)
    EXPECT_EQ(sums[id], id / 8 * 64 + 28 + (id / 8 == 1 ? 1000 : 0));
  EXPECT_EQ(error_of([&] { launch(16); }), sycl::errc::nd_range);
  EXPECT_EQ(error_of([&] {
              m_queue.single_task(syclex::properties{syclex::device_has<sycl::aspect::accelerator>},
                                  [] {});
            }),
            sycl::errc::kernel_not_supported);
}

syclex::work_group_static<int> first_id;

TEST_F(kernel_properties, each_group_has_its_own_static_variables) {
  auto seen = filled(128, 0);
  m_queue
      .parallel_for(sycl::nd_range<1>(128, 32),
                    [out = seen.data()](sycl::nd_item<1> item) {
                      syclex::work_group_static<int[32]> ids;
                      const size_t own = item.get_local_id(0);
                      ids[own] = static_cast<int>(item.get_global_id(0));
                      if (own == 0)
                        first_id = ids[0];
                      sycl::group_barrier(item.get_group());
                      out[item.get_global_id(0)] = 1000 * first_id + ids[31 - own];
                    })
      .wait();
  for (int id = 0; id < 128; ++id)
    EXPECT_EQ(seen[id], 1000 * (id & ~31) + (id ^ 31));
}

} // namespace
} // namespace tandem::test
