// The host's options do not change what a GPU runs.
// DEFINE: %{check} = FileCheck %s --implicit-check-not='{{call|\.local|ld\.[bfu]|div\.|rem\.}}'
// RUN: %ptx -O3 --tandem-targets=sm_90 %s | %{check}
// RUN: %ptx -O0 -g %s | %{check}
// RUN: %ptx -O1 -fsanitize=address,undefined -fprofile-instr-generate %s | %{check}
// RUN: %ptx -Os -ffast-math -march=native -flto -fstack-protector-all %s | %{check}
// RUN: %ptx -O2 -frounding-math %s | %{check}
#include <kernel.hpp>

// CHECK: .entry
// CHECK-NEXT: .param .align 8 .b8 {{.*}}[24],
// CHECK-NEXT: .param .align 8 .b8 {{.*}}[96]
// CHECK: setp.{{..}}.u64
// CHECK-COUNT-2: ld.global.b32
// CHECK: fma.rn.f32
// CHECK: st.global.b32
void triad(float *a, const float *b, const float *c) {
  kernel<void, TANDEM_FORM_RANGE>([=] {
    const uint64_t i = __tandem_global_id(0);
    a[i] = b[i] + 3 * c[i];
  });
}
