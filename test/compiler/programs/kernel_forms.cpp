// RUN: tandem++ -O0 -g %s -o %t && %t | FileCheck %s
// RUN: tandem++ -O3 -flto -fuse-ld=lld %s -o %t && %t | FileCheck %s
#include <sycl/sycl.hpp>

#include <cstdio>

int twice(int x) { return 2 * x; }
int square(int x) { return x * x; }

template <int (*Function)(int)> void apply(sycl::queue &queue, int *data) {
  queue.parallel_for(4, [=](sycl::id<1> i) { data[i] = Function(data[i]); });
}

template <int Size> struct reverse {
  int *data;
  [[sycl::reqd_work_group_size(Size)]] void operator()(sycl::nd_item<1> item) const {
    const int own = data[item.get_local_id(0)];
    sycl::group_barrier(item.get_group());
    data[Size - 1 - item.get_local_id(0)] = own;
  }
};

int main() {
  sycl::queue queue{sycl::property::queue::in_order()};
  int *data = sycl::malloc_shared<int>(4, queue);
  const auto print = [&] {
    queue.wait_and_throw();
    std::printf("%d %d %d %d\n", data[0], data[1], data[2], data[3]);
  };

  // CHECK: 0 1 2 3
  queue.parallel_for(4, [=](auto i) { data[i] = i; });
  print();
  // CHECK-NEXT: 0 4 16 36
  apply<twice>(queue, data);
  apply<square>(queue, data);
  print();
  // CHECK-NEXT: 36 16 4 0
  queue.parallel_for(sycl::nd_range<1>(4, 4), reverse<4>{data});
  print();
  // CHECK-NEXT: reverse<4> is not the 4 that it requires
  try {
    queue.parallel_for(sycl::nd_range<1>(4, 2), reverse<4>{data});
  } catch (const sycl::exception &error) {
    std::puts(error.what());
  }
  // CHECK-NEXT: the kernel's target is 1
  // CHECK-NEXT: the host's is 0
  queue.single_task([] { std::printf("the kernel's target is %u\n", __tandem_target()); }).wait();
  std::printf("the host's is %u\n", __tandem_target());
  sycl::free(data, queue);
}
