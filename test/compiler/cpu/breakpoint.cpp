// RUN: tandem++ -O0 -g --tandem-targets=cpu %s -o %t
// RUN: gdb -nx -batch -ex 'break %s:%(line+12) if kept == 30' -ex run -ex 'print own' %t | FileCheck %s
#include <sycl/sycl.hpp>

int main() {
  sycl::queue queue;
  int *data = sycl::malloc_device<int>(8, queue);
  queue.parallel_for(sycl::nd_range<1>(8, 4), [=](sycl::nd_item<1> item) {
    const int own = static_cast<int>(item.get_global_id(0));
    const int kept = 6 * own;
    sycl::group_barrier(item.get_group());
    // CHECK: hit Breakpoint 1
    // CHECK: = 5
    data[own] = kept;
  });
  queue.wait();
}
