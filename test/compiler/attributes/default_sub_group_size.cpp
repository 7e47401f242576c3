// REQUIRES: x86_64
// DEFINE: %{remarks} = %compile -O2 -Werror -Rpass=tandem %s
// RUN: %{remarks} -fsycl-default-sub-group-size=32 2>&1 | FileCheck %s -DLANES=32
// RUN: %{remarks} -fsycl-default-sub-group-size 32 2>&1 | FileCheck %s -DLANES=32
// RUN: %{remarks} -fsycl-default-sub-group-size=primary 2>&1 | FileCheck %s -DLANES=16
// RUN: %{remarks} -fsycl-default-sub-group-size 64 2>&1 \
// RUN:   | FileCheck %s -DLANES=16 --check-prefixes=OTHER,CHECK
// OTHER: warning: '-fsycl-default-sub-group-size=64' is ignored
// CHECK-NOT: warning
#include <kernel.hpp>

void submit(uint32_t *data) {
  // CHECK-DAG: kernel 'with_lanes' runs [[LANES]] work-items to a vector
  kernel<class with_lanes>([=] { data[local_id()] = __tandem_lane(); });
  // CHECK-DAG: kernel 'without_lanes' runs [[LANES]] work-items to a vector
  kernel<class without_lanes>([=] { data[local_id()] = 1; });
  // CHECK-DAG: kernel 'with_its_own_size' runs 8 work-items to a vector
  kernel<class with_its_own_size>(
      [=]() [[sycl::reqd_sub_group_size(8)]] { data[local_id()] = __tandem_lane(); });
}
