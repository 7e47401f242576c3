// Its last steps loop on an atomic's result, but all work-items do that together.
// RUN: %compile -O2 -Rpass=tandem %s 2>&1 | FileCheck %s
#include <sycl/sycl.hpp>

// CHECK: remark: kernel {{.*}} work-items to a vector
void sum(sycl::queue &queue, const float *numbers, float *total) {
  queue.parallel_for(sycl::range(1000), sycl::reduction(total, sycl::plus<>()),
                     [=](size_t i, auto &partial) { partial += numbers[i]; });
}
