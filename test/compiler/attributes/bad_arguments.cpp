// RUN: not %compile %s 2>&1 | FileCheck %s
#include <kernel.hpp>

void submit() {
  // CHECK: bad_arguments.cpp:[[@LINE+1]]:{{.*}} reqd_work_group_size must be at least 1, not 0
  kernel([]() [[sycl::reqd_work_group_size(0)]] {});
  // CHECK: bad_arguments.cpp:[[@LINE+1]]:{{.*}} reqd_work_group_size takes one to three arguments, not 4
  kernel([]() [[sycl::reqd_work_group_size(1, 1, 1, 1)]] {});
  // CHECK: bad_arguments.cpp:[[@LINE+1]]:{{.*}} reqd_sub_group_size must be integer constants
  kernel([]() [[sycl::reqd_sub_group_size(1.5)]] {});
  // CHECK: bad_arguments.cpp:[[@LINE+1]]:{{.*}} device_has must be constants of sycl::aspect
  kernel([]() [[sycl::device_has(99)]] {});
  // CHECK: bad_arguments.cpp:[[@LINE+1]]:{{.*}} TANDEM_MAX_GROUP_SIZE takes one argument, not 2
  kernel([]() TANDEM_MAX_GROUP_SIZE(16, 16) {});
  // CHECK: bad_arguments.cpp:[[@LINE+1]]:{{.*}} unknown target 'sm_1'; choose from cpu,
  kernel([]() TANDEM_TARGETS("sm_1") {});
  // CHECK: bad_arguments.cpp:[[@LINE+1]]:{{.*}} TANDEM_TARGETS takes one constant string
  kernel([]() TANDEM_TARGETS(80) {});
}
