// Built twice with different numbers. The two libraries' kernels have the same name and type.
#include <sycl/sycl.hpp>

class write_number;

extern "C" __attribute__((visibility("default"))) void submit_number(sycl::queue &queue, int *out) {
  if (!out)
    queue.get_property<sycl::property::queue::enable_profiling>();
  queue.single_task<write_number>([=] { *out = MODULE_NUMBER; });
}
