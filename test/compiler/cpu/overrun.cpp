// RUN: tandem++ -O1 -g -fsanitize=address --tandem-targets=cpu %s -o %t
// RUN: not %t 2>&1 | FileCheck %s
#include <sycl/sycl.hpp>

int main() {
  sycl::queue queue;
  int *data = sycl::malloc_device<int>(100, queue);
  queue.parallel_for(101, [=](size_t i) {
    // CHECK: AddressSanitizer: heap-buffer-overflow
    // CHECK: #0 {{.*}}overrun.cpp:[[@LINE+1]]
    data[i] = 1;
  });
  queue.wait();
}
