// REQUIRES: x86_64
// RUN: %ir -O2 -DBODY=triad %s | FileCheck %s
// RUN: %ir -O2 -DBODY=across_barrier %s | FileCheck %s
#include <kernel.hpp>

inline void triad(float *a, const float *b) {
  const uint64_t i = __tandem_global_id(0);
  a[i] += 3 * b[i];
}

inline void across_barrier(float *a, const float *b) {
  const float kept = b[__tandem_global_id(0)];
  __tandem_group_barrier();
  a[__tandem_global_id(0)] += 3 * kept;
}

// CHECK: define internal {{.*}} @tandem.cpu.groups
// CHECK: @llvm.fmuladd.v4f32
// CHECK: define internal {{.*}} @tandem.cpu.groups
// CHECK: @llvm.fmuladd.v8f32
// CHECK: "target-features"="{{.*}}+avx2
void submit(float *a, const float *b) {
  kernel([=] { BODY(a, b); });
}
