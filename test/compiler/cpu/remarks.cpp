// REQUIRES: x86_64
// RUN: %compile -O2 -Rpass=tandem -fno-caret-diagnostics %s 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %compile -O2 %s 2>&1 | count 0
#include <kernel.hpp>

void submit(float *a, const float *b, const int *places, int *lock) {
  kernel([=] {
    // CHECK: remark: kernel {{.*}} runs 16 work-items to a vector
    const uint64_t i = __tandem_global_id(0);
    // CHECK: remarks.cpp:[[@LINE+1]]:{{.*}} remark: this load is gathered
    const float value = b[places[i]];
    // CHECK: remarks.cpp:[[@LINE+1]]:{{.*}} remark: this call of tgammaf runs lane by lane
    a[i] = __builtin_expf(__builtin_tgammaf(value));
    // CHECK: remarks.cpp:[[@LINE+1]]:{{.*}} remark: this store is scattered
    a[100 * i] = 0;
  });

  // CHECK: remark: kernel {{.*}} one by one, because they may wait for one another in a loop
  kernel([=] {
    while (__tandem_compare_exchange(TANDEM_ATOMIC_I32, lock, 0, local_id(), TANDEM_ORDER_ACQ_REL,
                                     TANDEM_SCOPE_DEVICE) != 0) {
    }
  });
}
