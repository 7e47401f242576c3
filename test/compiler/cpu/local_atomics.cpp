// One thread runs a work-group, so only memory outside it needs atomic instructions.
// RUN: %ir -O0 %s | FileCheck %s --implicit-check-not='atomicrmw add'
#include <kernel.hpp>

void submit(int *data) {
  kernel([=] {
    __tandem_atomic(TANDEM_ATOMIC_ADD, TANDEM_ATOMIC_I32, __tandem_local_memory(), 1,
                    TANDEM_ORDER_RELAXED, TANDEM_SCOPE_WORK_GROUP);
    // CHECK: atomicrmw max {{.*}} acq_rel
    __tandem_atomic(TANDEM_ATOMIC_MAX, TANDEM_ATOMIC_I32, data, 1, TANDEM_ORDER_ACQ_REL,
                    TANDEM_SCOPE_DEVICE);
  });
}
