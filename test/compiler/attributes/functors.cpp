// RUN: %ir -O0 %s | FileCheck %s
#include <kernel.hpp>

// CHECK: c"before\00"
// CHECK: @tandem.kernel{{.*}} i32 11, i32 1, i32 1, i32 0,
struct before {
  [[sycl::reqd_work_group_size(11)]] void operator()() const {}
};

// CHECK: c"after<6>\00"
// CHECK: @tandem.kernel{{.*}} i32 12, i32 1, i32 1, i32 16,
template <int Size> struct after {
  void operator()() const [[sycl::reqd_work_group_size(2 * Size), sycl::reqd_sub_group_size(16)]] {}
};

// CHECK: c"derived\00"
// CHECK: @tandem.kernel{{.*}} i32 11, i32 1, i32 1, i32 0,
struct derived : before {};

// CHECK: c"chosen_name\00"
// CHECK: @tandem.kernel{{.*}} i32 13, i32 1, i32 1, i32 0,
struct overloaded {
  [[sycl::reqd_work_group_size(99)]] void operator()(int) const {}
  [[sycl::reqd_work_group_size(13)]] void operator()() const {}
};

void submit() {
  kernel(before{});
  kernel(after<6>{});
  kernel(derived{});
  kernel<class chosen_name>(overloaded{});
}
