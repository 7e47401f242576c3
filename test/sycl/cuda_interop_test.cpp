// Exchanges objects with NVIDIA's driver, which it calls itself. It skips without a card; the
// runtime's tests cover the same paths with a stand-in.
#include "fixture.hpp"

#include <dlfcn.h>

namespace tandem::test {
namespace {

constexpr sycl::backend cuda = sycl::backend::ext_oneapi_cuda;

// The runtime has opened the driver.
template <class... Arguments> void call(const char *name, Arguments... arguments) {
  void *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  ASSERT_EQ(reinterpret_cast<int (*)(Arguments...)>(function)(arguments...), 0) << name;
}

class cuda_interop : public with_queue {
protected:
  static constexpr std::size_t count = 1 << 26;

  void SetUp() override {
    if (m_queue.get_backend() != cuda)
      GTEST_SKIP() << "no NVIDIA card";
    m_numbers = sycl::malloc_device<unsigned>(count, m_queue);
    call("cuCtxSetCurrent", sycl::get_native<cuda>(m_queue.get_context()));
    call("cuStreamCreate", &m_stream, 1U);
  }

  void TearDown() override {
    if (m_stream)
      call("cuStreamDestroy_v2", m_stream);
    sycl::free(m_numbers, m_queue);
  }

  void set_natively(unsigned value, CUstream_st *stream) {
    call("cuMemsetD32Async", m_numbers, value, count, stream);
  }

  sycl::event add_one(sycl::queue &runner, const sycl::event &after = {}) {
    return runner.parallel_for(sycl::range(count), after,
                               [numbers = m_numbers](sycl::id<1> at) { ++numbers[at]; });
  }

  unsigned last_after(CUstream_st *stream) {
    unsigned last = 0;
    call("cuMemcpyAsync", &last, m_numbers + count - 1, sizeof last, stream);
    call("cuStreamSynchronize", stream);
    return last;
  }

  unsigned *m_numbers = nullptr;
  CUstream_st *m_stream = nullptr;
};

TEST_F(cuda_interop, handles_lead_back_to_their_objects) {
  const sycl::device device = m_queue.get_device();
  EXPECT_EQ(sycl::make_device<cuda>(sycl::get_native<cuda>(device)), device);
  EXPECT_THAT(sycl::get_native<cuda>(device.get_platform()),
              testing::Contains(sycl::get_native<cuda>(device)));
  EXPECT_THAT(sycl::make_context<cuda>(sycl::get_native<cuda>(m_queue.get_context())).get_devices(),
              testing::ElementsAre(device));
  CUctx_st *other = nullptr;
  call("cuCtxCreate_v2", &other, 0U, sycl::get_native<cuda>(device));
  EXPECT_EQ(error_of([&] { sycl::make_context<cuda>(other); }), sycl::errc::invalid);
  call("cuCtxDestroy_v2", other);
}

TEST_F(cuda_interop, kernels_take_their_place_in_the_programs_streams) {
  for (CUstream_st *stream : {m_stream, static_cast<CUstream_st *>(nullptr)}) {
    sycl::queue adopted = sycl::make_queue<cuda>(stream, m_queue.get_context());
    set_natively(7, stream);
    add_one(adopted);
    EXPECT_EQ(last_after(stream), 8);
  }
}

TEST_F(cuda_interop, events_order_work_in_both_directions) {
  CUevent_st *set = nullptr;
  call("cuEventCreate", &set, 0U);
  set_natively(7, m_stream);
  call("cuEventRecord", set, m_stream);
  const sycl::event added = add_one(m_queue, sycl::make_event<cuda>(set, m_queue.get_context()));
  call("cuStreamWaitEvent", m_stream, sycl::get_native<cuda>(added), 0U);
  EXPECT_EQ(last_after(m_stream), 8);
  call("cuEventDestroy_v2", set);
}

TEST_F(cuda_interop, a_host_task_works_on_the_devices_copy_of_a_buffer) {
  sycl::buffer<unsigned> data(count);
  m_queue.submit([&](sycl::handler &handler) {
    const sycl::accessor numbers(data, handler, sycl::write_only, sycl::no_init);
    handler.host_task([=](sycl::interop_handle native) {
      call("cuMemsetD32Async", native.get_native_mem<cuda>(numbers), 9U, count,
           native.get_native_queue<cuda>());
    });
  });
  EXPECT_EQ(sycl::host_accessor(data)[count - 1], 9);
}

TEST_F(cuda_interop, a_kernel_is_a_function_of_its_bundles_module) {
  m_queue.single_task<class named>([] {});
  const auto bundle =
      sycl::get_kernel_bundle<class named, sycl::bundle_state::executable>(m_queue.get_context());
  CUmod_st *module = nullptr;
  call("cuFuncGetModule", &module, sycl::get_native<cuda>(bundle.get_kernel<class named>()));
  EXPECT_THAT(sycl::get_native<cuda>(bundle), testing::Contains(module));
}

} // namespace
} // namespace tandem::test
