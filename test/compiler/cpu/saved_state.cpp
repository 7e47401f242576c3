// What a kernel keeps for each work-item is the fourth number of its tandem_cpu_code.
// RUN: %ir -O2 %s | FileCheck %s
#include <kernel.hpp>

void submit(int *data, int count) {
  // Addresses are computed again, and the loop's counter is shared.
  // CHECK: @tandem.cpu_code{{.*}} { i32 48, i32 0, i64 0, i64 0,
  kernel([=] {
    int *own = data + __tandem_global_id(0);
    for (int round = 0; round < count; ++round) {
      *own += round;
      __tandem_group_barrier();
    }
  });

  // CHECK: @tandem.cpu_code{{.*}} { i32 48, i32 0, i64 0, i64 4,
  kernel([=] {
    const int kept = data[local_id()];
    __tandem_group_barrier();
    data[local_id() + 1] = kept;
  });

  // Only the array that lives across the barrier leaves the stack.
  // CHECK: @tandem.cpu_code{{.*}} { i32 48, i32 0, i64 0, i64 64,
  kernel([=] {
    int kept[16] = {};
    {
      int passing[100] = {};
      passing[data[0]] = 1;
      kept[data[1]] = passing[data[2]];
    }
    __tandem_group_barrier();
    data[local_id()] = kept[data[3]];
  });
}
