// Exchanges objects with OpenCL, which it calls itself.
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

/// Gives {1, 2, 3, 4} as a host task leaves it, which has an accessor to the last two.
template <class Task> std::array<int, 4> after_host_task(sycl::queue &queue, Task task) {
  std::array numbers{1, 2, 3, 4};
  {
    sycl::buffer data(numbers);
    queue.submit([&](sycl::handler &handler) {
      const sycl::accessor tail(data, handler, sycl::range(2), sycl::id(2));
      handler.host_task([=](sycl::interop_handle native) { task(native, tail); });
    });
  }
  return numbers;
}

TEST_F(interop, a_host_task_works_on_the_devices_copy_of_a_buffer) {
  const auto fill = [](sycl::interop_handle native, const sycl::accessor<int> &tail) {
    constexpr int nine = 9;
    EXPECT_EQ(OPENCL(clEnqueueFillBuffer)(native.get_native_queue<backend::opencl>(),
                                          native.get_native_mem<backend::opencl>(tail).at(0), &nine,
                                          sizeof nine, 2 * sizeof nine, 2 * sizeof nine, 0, nullptr,
                                          nullptr),
              CL_SUCCESS);
  };
  EXPECT_THAT(after_host_task(m_queue, fill), testing::ElementsAre(1, 2, 9, 9));
}

TEST_F(interop, native_memory_is_both_a_list_of_objects_and_an_address) {
  const auto fill = [](sycl::interop_handle native, const sycl::accessor<int> &tail) {
    const auto memory = native.get_native_mem<backend::opencl>(tail);
    static_assert(!std::is_constructible_v<cl_mem, decltype(memory)>);
    const std::vector<cl_mem> &objects = memory;
    EXPECT_THAT(objects, testing::ElementsAre(memory[0]));
    void *address = memory;
    int *first = static_cast<int *>(memory);
    EXPECT_EQ(first, address);
    fill_natively(native.get_native_device<backend::opencl>(),
                  native.get_native_queue<backend::opencl>(), first + 2, 9, 2);
  };
  EXPECT_THAT(after_host_task(m_queue, fill), testing::ElementsAre(1, 2, 9, 9));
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

/// A context that the test has made itself.
class own_context : public with_queue {
protected:
  ~own_context() override { OPENCL(clReleaseContext)(m_native); }

  sycl::kernel compile(const char *source) const {
    cl_program program = OPENCL(clCreateProgramWithSource)(m_native, 1, &source, nullptr, nullptr);
    const auto bundle = sycl::make_kernel_bundle<backend::opencl, sycl::bundle_state::executable>(
        program, m_context);
    EXPECT_THAT(sycl::get_native<backend::opencl>(bundle), testing::ElementsAre(program));
    cl_kernel entry = OPENCL(clCreateKernel)(program, "entry", nullptr);
    const sycl::kernel made = sycl::make_kernel<backend::opencl>(entry, m_context);
    OPENCL(clReleaseKernel)(entry);
    return made;
  }

  cl_device_id m_device = sycl::get_native<backend::opencl>(m_queue.get_device());
  cl_context m_native = OPENCL(clCreateContext)(nullptr, 1, &m_device, nullptr, nullptr, nullptr);
  sycl::context m_context = sycl::make_context<backend::opencl>(m_native);
  sycl::queue m_guest{m_context, sycl::make_device<backend::opencl>(m_device)};
};

TEST_F(own_context, holds_the_visible_device) {
  EXPECT_EQ(sycl::get_native<backend::opencl>(m_context), m_native);
  EXPECT_EQ(m_guest.get_device(), m_queue.get_device());
  EXPECT_THAT(m_context.get_devices(), testing::ElementsAre(m_queue.get_device()));
  EXPECT_EQ(sycl::make_platform<backend::opencl>(
                sycl::get_native<backend::opencl>(m_context.get_platform())),
            m_context.get_platform());
  EXPECT_EQ(m_guest.get_backend_info<sycl::info::device::version>(),
            m_queue.get_device().get_info<sycl::info::device::version>());
  int *number = sycl::malloc_device<int>(1, m_guest);
  EXPECT_EQ(sycl::get_pointer_device(number, m_context), m_queue.get_device());
  sycl::free(number, m_guest);
  EXPECT_EQ(error_of([] { sycl::make_device<backend::opencl>(nullptr); }), sycl::errc::invalid);
}

TEST_F(own_context, a_buffer_goes_through_both_contexts_and_back_to_its_memory) {
  std::array numbers{1, 2, 3};
  cl_mem memory = OPENCL(clCreateBuffer)(m_native, CL_MEM_COPY_HOST_PTR, sizeof numbers,
                                         numbers.data(), nullptr);
  const auto contents = [&] {
    OPENCL(clEnqueueReadBuffer)(sycl::get_native<backend::opencl>(m_guest), memory, CL_TRUE, 0,
                                sizeof numbers, numbers.data(), 0, nullptr, nullptr);
    return numbers;
  };
  {
    auto data = sycl::make_buffer<backend::opencl, int>(memory, m_context);
    const auto twice = [&](sycl::handler &handler) {
      const sycl::accessor each(data, handler);
      handler.parallel_for(data.get_range(), [=](sycl::id<1> at) { each[at] *= 2; });
    };
    m_guest.submit(twice);
    EXPECT_THAT(sycl::get_native<backend::opencl>(data), testing::ElementsAre(memory));
    EXPECT_THAT(contents(), testing::ElementsAre(2, 4, 6));
    m_queue.submit(twice);
  }
  EXPECT_THAT(contents(), testing::ElementsAre(4, 8, 12));
  EXPECT_EQ(
      error_of([&] { sycl::make_buffer<backend::opencl, int>(memory, m_queue.get_context()); }),
      sycl::errc::invalid);
}

TEST_F(own_context, a_queue_waits_for_all_of_its_events) {
  cl_command_queue native =
      OPENCL(clCreateCommandQueueWithProperties)(m_native, m_device, nullptr, nullptr);
  sycl::queue adopted = sycl::make_queue<backend::opencl>(native, m_context);
  EXPECT_EQ(error_of([&] { sycl::make_queue<backend::opencl>(native, m_queue.get_context()); }),
            sycl::errc::invalid);
  OPENCL(clReleaseCommandQueue)(native);
  const std::vector gates{OPENCL(clCreateUserEvent)(m_native, nullptr),
                          OPENCL(clCreateUserEvent)(m_native, nullptr)};
  const sycl::event both = sycl::make_event<backend::opencl>(gates, m_context);
  EXPECT_EQ(sycl::get_native<backend::opencl>(both), gates);
  host_vector<int> number(1, 0, adopted);
  const sycl::event stored = adopted.single_task(both, [out = number.data()] { *out = 5; });
  for (cl_event gate : gates) {
    for (const sycl::event &each : {both, stored})
      EXPECT_NE(each.get_info<sycl::info::event::command_execution_status>(),
                sycl::info::event_command_status::complete);
    OPENCL(clSetUserEventStatus)(gate, CL_COMPLETE);
  }
  EXPECT_EQ(OPENCL(clWaitForEvents)(1, sycl::get_native<backend::opencl>(stored).data()),
            CL_SUCCESS);
  EXPECT_EQ(number[0], 5);
}

TEST_F(own_context, a_kernel_takes_every_kind_of_argument) {
  const sycl::kernel reverse = compile(R"(
      kernel void entry(global int *out, global const int *in, local int *tile, int added) {
        const size_t place = get_local_id(0), row = get_global_id(1) * get_global_size(0);
        tile[place] = in[row + get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[row + get_global_id(0)] = tile[get_local_size(0) - 1 - place] + added;
      })");
  EXPECT_EQ(reverse.get_info<sycl::info::kernel::num_args>(), 4);
  const host_vector<int> in({1, 2, 3, 4, 5, 6}, m_guest);
  sycl::buffer<int> out(6);
  const auto launch = [&](sycl::queue &runner, sycl::range<2> group, int last_index) {
    runner.submit([&](sycl::handler &handler) {
      handler.set_args(sycl::accessor(out, handler), in.data(),
                       sycl::local_accessor<int>(3, handler));
      handler.set_arg(last_index, 10);
      handler.parallel_for(sycl::nd_range<2>({2, 3}, group), reverse);
    });
  };
  launch(m_guest, {1, 3}, 3);
  EXPECT_THAT(sycl::host_accessor(out), testing::ElementsAre(13, 12, 11, 16, 15, 14));
  EXPECT_EQ(error_of([&] { launch(m_guest, {1, 2}, 3); }), sycl::errc::nd_range);
  EXPECT_EQ(error_of([&] { launch(m_guest, {1, 3}, 4); }), sycl::errc::kernel_argument);
  EXPECT_EQ(error_of([&] { launch(m_queue, {1, 3}, 3); }), sycl::errc::invalid);
  EXPECT_EQ(error_of([&] { compile("no OpenCL C"); }), sycl::errc::build);
}

TEST_F(own_context, a_plain_range_takes_the_group_that_a_kernel_requires) {
  const sycl::kernel sizes = compile(R"(
      __attribute__((reqd_work_group_size(4, 1, 1)))
      kernel void entry(global int *out) { out[get_global_id(0)] = get_local_size(0); })");
  host_vector<int> out(8, 0, m_guest);
  m_guest.submit([&](sycl::handler &handler) {
    handler.set_args(out.data());
    handler.parallel_for(sycl::range(8), sizes);
  });
  m_guest.wait();
  EXPECT_THAT(out, testing::Each(4));
}

} // namespace
} // namespace tandem::test
