// Sub-devices, the current device, and graphs that are updated.
#include "fixture.hpp"

#include <thread>

namespace tandem::test {
namespace {

namespace info = sycl::info::device;
using devices = with_queue;
using sycl::info::partition_property;

TEST_F(devices, each_thread_has_its_own_current_one) {
  namespace this_thread = sycl::ext::oneapi::experimental::this_thread;
  const sycl::device usual(sycl::default_selector_v);
  EXPECT_EQ(this_thread::get_current_device(), usual);
  const bool divides = usual.get_info<info::partition_max_sub_devices>() != 0;
  const sycl::device chosen =
      divides ? usual.create_sub_devices<partition_property::partition_equally>(1)[0]
              : sycl::device::get_devices().back();
  std::thread([&] {
    this_thread::set_current_device(chosen);
    EXPECT_EQ(this_thread::get_current_device(), chosen);
  }).join();
  EXPECT_EQ(this_thread::get_current_device(), usual);
}

TEST_F(devices, parts_run_kernels_on_the_memory_of_the_whole) {
  const sycl::device whole = m_queue.get_device();
  const auto split = [&](size_t units) {
    return whole.create_sub_devices<partition_property::partition_equally>(units);
  };
  if (whole.get_info<info::partition_max_sub_devices>() == 0) {
    EXPECT_EQ(error_of([&] { split(1); }), sycl::errc::feature_not_supported);
    return;
  }
  const uint32_t units = whole.get_info<info::max_compute_units>();
  const std::vector<sycl::device> parts = split(1);
  ASSERT_EQ(parts.size(), units);
  EXPECT_NE(parts[0], parts[1]);
  EXPECT_EQ(parts[1].get_info<info::parent_device>(), whole);
  EXPECT_EQ(parts[1].get_info<info::max_compute_units>(), 1);
  EXPECT_EQ(parts[1].get_info<info::partition_type_property>(),
            partition_property::partition_equally);
  EXPECT_EQ(error_of([&] { split(units + 1); }), sycl::errc::invalid);
  EXPECT_EQ(
      error_of([&] { whole.create_sub_devices<partition_property::partition_by_counts>({1, 1}); }),
      sycl::errc::feature_not_supported);

  sycl::buffer<int> number(1);
  auto shared = filled(1, 0);
  sycl::host_accessor(number, sycl::no_init)[0] = 0;
  for (sycl::queue queue : {sycl::queue(parts[0]), sycl::queue(m_queue.get_context(), parts[1]),
                            sycl::queue(sycl::context(parts), parts[0]), m_queue})
    queue.submit([&](sycl::handler &commands) {
      commands.single_task(
          [own = sycl::accessor(number, commands), out = shared.data()] { *out += ++own[0]; });
    });
  EXPECT_EQ(sycl::host_accessor(number)[0], 4);
  EXPECT_EQ(shared[0], 10);
}

TEST_F(devices, an_updated_graph_replays_the_new_recording) {
  namespace syclex = sycl::ext::oneapi::experimental;
  auto digits = filled(1, 0);
  const auto record = [&](int digit) {
    syclex::command_graph graph(m_queue, {syclex::property::graph::assume_buffer_outlives_graph()});
    graph.begin_recording(m_queue);
    EXPECT_EQ(m_queue.ext_oneapi_get_state(), syclex::queue_state::recording);
    m_queue.single_task([digit, out = digits.data()] { *out = 10 * *out + digit; });
    graph.end_recording();
    return graph;
  };
  auto executable = record(1).finalize(syclex::property::graph::updatable());
  m_queue.ext_oneapi_graph(executable);
  executable.update(record(2));
  m_queue.ext_oneapi_graph(executable);
  m_queue.ext_oneapi_get_last_event().value_or(sycl::event()).wait();
  EXPECT_EQ(digits[0], 12);
}

} // namespace
} // namespace tandem::test
