// What a kernel gets beside its captures, and what a program can ask of its kernels.
#include "fixture.hpp"

#include <sycl/ext/oneapi/dot_product.hpp>

#include <future>

namespace tandem::test {
namespace {

using sycl::bundle_state;
using sycl::errc;
using testing::Each;
using testing::ElementsAre;
namespace oneapi = sycl::ext::oneapi;

struct line {
  char slope;
  std::int64_t intercept;
};

constexpr sycl::specialization_id<short> scale(3);
constexpr sycl::specialization_id<line> shape(line{2, 100});
constexpr sycl::specialization_id<int> unused;

struct evaluate {
  std::int64_t *out;
  void operator()(sycl::id<1> x, sycl::kernel_handler constants) const {
    const auto [slope, intercept] = constants.get_specialization_constant<shape>();
    out[x] = constants.get_specialization_constant<scale>() * (slope * x + intercept);
  }
};

class bundles : public with_queue {
protected:
  template <class Prepare> std::vector<std::int64_t> evaluated(Prepare prepare) {
    auto out = filled<std::int64_t>(2, 0);
    m_queue
        .submit([&](sycl::handler &handler) {
          handler.parallel_for(2, evaluate{out.data()});
          prepare(handler);
        })
        .wait();
    return {out.begin(), out.end()};
  }
};

TEST_F(bundles, a_constant_is_set_for_one_command_group_alone) {
  EXPECT_THAT(evaluated([](sycl::handler &handler) {
                handler.set_specialization_constant<scale>(7);
                handler.set_specialization_constant<scale>(10);
                EXPECT_EQ(handler.get_specialization_constant<scale>(), 10);
              }),
              ElementsAre(1000, 1020));
  EXPECT_THAT(evaluated([](sycl::handler &) {}), ElementsAre(300, 306));
}

TEST_F(bundles, building_fixes_the_constants) {
  auto input = sycl::get_kernel_bundle<evaluate, bundle_state::input>(m_queue.get_context());
  EXPECT_TRUE(input.has_specialization_constant<shape>());
  EXPECT_FALSE(input.has_specialization_constant<unused>());
  input.set_specialization_constant<shape>({-1, 5});
  const auto built = sycl::link(sycl::compile(input));
  input.set_specialization_constant<shape>({0, 0});
  EXPECT_THAT(evaluated([&](sycl::handler &handler) { handler.use_kernel_bundle(built); }),
              ElementsAre(15, 12));

  const auto with_both = [&](sycl::handler &handler) {
    handler.use_kernel_bundle(built);
    handler.set_specialization_constant<scale>(1);
  };
  EXPECT_EQ(error_of([&] { evaluated(with_both); }), errc::invalid);
  const auto none = sycl::get_kernel_bundle<bundle_state::executable>(m_queue.get_context(),
                                                                      [](auto &) { return false; });
  const auto without_the_kernel = [&](sycl::handler &handler) { handler.use_kernel_bundle(none); };
  EXPECT_EQ(error_of([&] { evaluated(without_the_kernel); }), errc::kernel_not_supported);
}

class impossible;

TEST_F(bundles, a_kernel_is_known_before_its_launch_and_needs_its_aspects) {
  const sycl::kernel_id id = sycl::get_kernel_id<impossible>();
  EXPECT_THAT(sycl::get_kernel_ids(), testing::Contains(id));
  EXPECT_THAT(id.get_name(), testing::HasSubstr("impossible"));
  EXPECT_FALSE(sycl::is_compatible({id}, m_queue.get_device()));
  EXPECT_TRUE(sycl::is_compatible<evaluate>(m_queue.get_device()));
  const auto kernel = []() [[sycl::device_has(sycl::aspect::cpu, sycl::aspect::gpu)]] {};
  EXPECT_EQ(error_of([&] { m_queue.single_task<impossible>(kernel); }), errc::kernel_not_supported);
  EXPECT_EQ(error_of(sycl::get_kernel_id<line>), errc::runtime);
}

TEST_F(bundles, an_absurd_group_size_fails_only_at_launch) {
  const auto kernel = [](sycl::item<2>) [[sycl::reqd_work_group_size(SIZE_MAX, 1)]] {};
  EXPECT_EQ(error_of([&] { m_queue.parallel_for(sycl::range(SIZE_MAX, 2), kernel); }),
            errc::kernel_not_supported);
}

class rotate;

TEST_F(bundles, group_variables_stay_apart_from_each_other_and_from_collectives) {
  auto out = filled(128, 0);
  m_queue
      .parallel_for<rotate>(
          sycl::nd_range<1>(128, 64),
          [out = out.data()](sycl::nd_item<1> item) [[sycl::reqd_work_group_size(64)]] {
            const sycl::khr::work_group<1> members = item.get_group();
            const int me = static_cast<int>(get_member_item(members).linear_id());
            auto &first = *oneapi::group_local_memory_for_overwrite<int[64]>(item.get_group());
            auto &second = *oneapi::group_local_memory_for_overwrite<int[64]>(item.get_group());
            const int &base = *oneapi::group_local_memory<int>(item.get_group(), 5000);
            first[me] = me;
            second[me] = -me;
            const int items = sycl::reduce_over_group(item.get_group(), 1, oneapi::plus<>());
            sycl::group_barrier(item.get_group());
            out[item.get_global_id()] = base + items + first[63 - me] - second[me];
          })
      .wait();
  EXPECT_THAT(out, Each(5000 + 64 + 63));

  namespace info = sycl::info::kernel_device_specific;
  const sycl::kernel kernel =
      sycl::get_kernel_bundle<bundle_state::executable>(m_queue.get_context()).get_kernel<rotate>();
  EXPECT_EQ(kernel.get_info<info::compile_work_group_size>(m_queue.get_device()),
            sycl::range(64, 1, 1));
  EXPECT_GE(kernel.get_info<info::work_group_size>(m_queue.get_device()), 64);
  EXPECT_EQ(kernel.get_info<sycl::info::kernel::attributes>(), "reqd_work_group_size(64)");

  using resident = oneapi::experimental::info::kernel_queue_specific::max_num_work_groups;
  EXPECT_EQ(kernel.ext_oneapi_get_info<resident>(m_queue, 64U, 16),
            m_queue.get_device().get_info<sycl::info::device::max_compute_units>());
  EXPECT_EQ(kernel.ext_oneapi_get_info<resident>(m_queue, sycl::range(1024, 1024), 0), 0);
  EXPECT_EQ(kernel.ext_oneapi_get_info<resident>(m_queue, 64, SIZE_MAX), 0);
}

namespace with_properties {
using namespace oneapi::experimental;
using readable = device_global<int, decltype(properties{host_access_read})>;
static_assert(readable::has_property<host_access_key>() &&
              !readable::has_property<device_image_scope_key>());
static_assert(readable::get_property<host_access_key>() == host_access_read &&
              host_access_read != host_access_none);
} // namespace with_properties

oneapi::experimental::device_global<int> total;
oneapi::experimental::device_global<const int[3]> weights{0x01020304, 0x010101ff, 0};

using device_globals = with_queue;

TEST_F(device_globals, kernels_and_copies_share_one_value) {
  const int replacement = 0x7f;
  m_queue.copy(&replacement, weights, 1, 2);
  for (const int word : {0, 1, 2})
    m_queue.single_task([=] { total = oneapi::dot_acc(weights[word], 0x01010102, total.get()); });
  m_queue.single_task([] { total = -total; });
  int result = 0;
  m_queue.copy(total, &result).wait();
  EXPECT_EQ(result, -(14 + 1 + 254));
  EXPECT_EQ(error_of([&] { m_queue.memcpy(&result, weights, 4, 9); }), errc::invalid);
}

using pending_work = with_queue;

TEST_F(pending_work, shows_in_its_queue_and_in_wait_lists) {
  EXPECT_TRUE(m_queue.khr_empty());
  std::promise<void> release;
  const sycl::event task = m_queue.submit([&](sycl::handler &handler) {
    handler.host_task([&](sycl::interop_handle interop) {
      EXPECT_EQ(interop.get_backend(), m_queue.get_backend());
      release.get_future().wait();
    });
  });
  const sycl::event later = m_queue.ext_oneapi_submit_barrier(task);
  EXPECT_FALSE(m_queue.khr_empty());
  EXPECT_THAT(later.get_wait_list(), ElementsAre(task));
  release.set_value();
  m_queue.wait();
  EXPECT_TRUE(m_queue.khr_empty());
}

} // namespace
} // namespace tandem::test
