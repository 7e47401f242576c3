// Calls OpenCL itself on the objects behind a queue.
#include "fixture.hpp"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <dlfcn.h>

namespace tandem::test {
namespace {

using sycl::backend;

// The runtime has opened the loader.
#define OPENCL(name)                                                                               \
  reinterpret_cast<decltype(&(name))>(dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

using interop = with_queue;

void fill_natively(cl_device_id device, cl_command_queue queue, void *start, int value,
                   size_t count) {
  cl_platform_id platform = nullptr;
  OPENCL(clGetDeviceInfo)(device, CL_DEVICE_PLATFORM, sizeof(void *), &platform, nullptr);
  const auto fill = reinterpret_cast<decltype(&clEnqueueMemFillINTEL)>(
      OPENCL(clGetExtensionFunctionAddressForPlatform)(platform, "clEnqueueMemFillINTEL"));
  EXPECT_EQ(fill(queue, start, &value, sizeof value, count * sizeof value, 0, nullptr, nullptr),
            CL_SUCCESS);
}

TEST_F(interop, native_objects_belong_together) {
  const sycl::backend_return_t<backend::opencl, sycl::queue> queue =
      sycl::get_native<backend::opencl>(m_queue);
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  OPENCL(clGetCommandQueueInfo)(queue, CL_QUEUE_CONTEXT, sizeof(void *), &context, nullptr);
  OPENCL(clGetCommandQueueInfo)(queue, CL_QUEUE_DEVICE, sizeof(void *), &device, nullptr);
  EXPECT_EQ(context, sycl::get_native<backend::opencl>(m_queue.get_context()));
  EXPECT_EQ(device, sycl::get_native<backend::opencl>(m_queue.get_device()));
  EXPECT_EQ(error_of([&] { sycl::get_native<backend::ext_oneapi_cuda>(m_queue); }),
            sycl::errc::backend_mismatch);

  host_vector<int> numbers = filled(1 << 22, 0);
  fill_natively(device, queue, numbers.data(), 7, numbers.size());
  EXPECT_EQ(OPENCL(clReleaseCommandQueue)(queue), CL_SUCCESS);
  m_queue.wait();
  EXPECT_EQ(numbers.back(), 7);
}

TEST_F(interop, a_host_task_works_on_the_devices_copy_of_a_buffer) {
  std::array numbers{1, 2, 3, 4};
  {
    sycl::buffer data(numbers);
    m_queue.submit([&](sycl::handler &handler) {
      const sycl::accessor tail(data, handler, sycl::range(2), sycl::id(2));
      handler.host_task([=](sycl::interop_handle native) {
        int *first = static_cast<int *>(native.get_native_mem<backend::opencl>(tail));
        fill_natively(native.get_native_device<backend::opencl>(),
                      native.get_native_queue<backend::opencl>(), first + 2, 9, 2);
      });
    });
  }
  EXPECT_THAT(numbers, testing::ElementsAre(1, 2, 9, 9));
}

TEST_F(interop, an_accessor_for_the_host_keeps_the_buffers_there) {
  sycl::buffer<int> data(1);
  m_queue.submit([&](sycl::handler &handler) {
    const sycl::accessor number(data, handler, sycl::write_only_host_task);
    handler.host_task([=](sycl::interop_handle native) {
      number[0] =
          static_cast<int>(error_of([&] { native.get_native_mem<backend::opencl>(number); }));
    });
  });
  EXPECT_EQ(sycl::host_accessor(data)[0], static_cast<int>(sycl::errc::feature_not_supported));
}

} // namespace
} // namespace tandem::test
