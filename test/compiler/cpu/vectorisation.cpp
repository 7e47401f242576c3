// REQUIRES: x86_64
// RUN: %ir -O2 -DBODY=triad %s | FileCheck %s --implicit-check-not=@llvm.masked.gather
// RUN: %ir -O2 -DBODY=across_barrier %s | FileCheck %s --implicit-check-not=@llvm.masked.gather
// RUN: %ir -O2 -DBODY=diverging_loop %s | FileCheck %s --implicit-check-not=@llvm.masked.gather
// RUN: %ir -O2 -DBODY=shuffled %s | FileCheck %s --check-prefix=SHUFFLE
#include <kernel.hpp>

inline void triad(float *a, const float *b) {
  const uint64_t i = __tandem_global_id(0);
  a[i] += 3 * b[i];
}

inline void across_barrier(float *a, const float *b) {
  const float kept = b[local_id()];
  __tandem_group_barrier();
  a[local_id()] += 3 * kept;
}

inline void diverging_loop(float *a, const float *b) {
  float &own = a[__tandem_global_id(0)];
  while (own < *b)
    own += 3 * own;
}

inline void shuffled(float *a, const float *b) {
  a[local_id()] = __tandem_shuffle(local_id(), static_cast<uint32_t>(b[local_id()]));
}

// CHECK: @llvm.fmuladd.v8f32
// CHECK: @llvm.fmuladd.v16f32
// CHECK: "target-features"="{{.*}}+avx2
// CHECK: "target-features"="{{.*}}+avx512f
// SHUFFLE: @llvm.x86.avx2.permd
// SHUFFLE: @llvm.x86.avx512.permvar.si.512
void submit(float *a, const float *b) {
  kernel([=] { BODY(a, b); });
}
