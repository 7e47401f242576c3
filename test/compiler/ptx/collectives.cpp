// RUN: %ptx -O2 --tandem-targets=sm_90 %s | FileCheck %s --check-prefixes=CHECK,HOPPER
// RUN: %ptx -O2 --tandem-targets=sm_75 %s | FileCheck %s --check-prefixes=CHECK,OLDER
// RUN: %old_ptx -O2 --tandem-targets=sm_60 %s | FileCheck %s --check-prefixes=CHECK,OLDER
#include <kernel.hpp>

// CHECK-LABEL: .entry tandem_lanes
// HOPPER: {{^.}}griddepcontrol.wait
// OLDER: // from sm_90: griddepcontrol.wait
// CHECK: shfl.sync.idx.b32 {{.*}}, 3, 31, -1;
// CHECK: shfl.sync.bfly.b32 {{.*}}, 4, 31, -1;
// CHECK: vote.sync.ballot.b32
// CHECK: bar.warp.sync -1
// HOPPER: {{^.}}griddepcontrol.launch_dependents
// OLDER: // from sm_90: griddepcontrol.launch_dependents
void lanes(uint32_t *data) {
  kernel([=] {
    __tandem_wait_for_predecessor();
    *data = __tandem_ballot(__tandem_shuffle_xor(__tandem_shuffle(data[local_id()], 3), 4));
    __tandem_sub_group_barrier();
    __tandem_release_successor();
  });
}

// Threading the first branch into the second would leave a barrier in each arm.
// CHECK-LABEL: .entry tandem_one_barrier
// CHECK: bar.sync
// CHECK-NOT: bar.sync
void one_barrier(uint32_t *data) {
  kernel([=] {
    const bool leads = local_id() == 0;
    if (leads)
      data[0] = 1;
    __tandem_group_barrier();
    if (leads)
      data[1] = 2;
  });
}

// Each half of a warp names only its own lanes, and a shuffle stays inside it.
// CHECK-LABEL: .entry tandem_halves
// CHECK: shl.b32 [[MEMBERS:%r[0-9]+]],
// CHECK: shfl.sync.idx.b32 {{.*}}, 3, 4127, [[MEMBERS]];
// CHECK: vote.sync.ballot.b32 {{.*}}, [[MEMBERS]];
// CHECK: bar.warp.sync [[MEMBERS]];
void halves(uint32_t *data) {
  kernel([=]() [[sycl::reqd_sub_group_size(16)]] {
    *data = __tandem_ballot(__tandem_shuffle(*data, 3));
    __tandem_sub_group_barrier();
  });
}
