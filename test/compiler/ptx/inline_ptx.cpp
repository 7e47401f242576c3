// RUN: %ptx -O0 %s | FileCheck %s
#include <kernel.hpp>

// CHECK: { .reg .f32 t; cvt.rn.f32.f64 t, %rd{{[0-9]+}}; add.f32 %r{{[0-9]+}}, %r{{[0-9]+}}, t; }
// CHECK: shl.b16 %rs{{[0-9]+}}, %rs{{[0-9]+}}, 3;
void submit(float *single, double *real, uint16_t *narrow) {
  kernel([=] {
    if (!is_ptx())
      return;
    asm("/*ptx*/ { .reg .f32 t; cvt.rn.f32.f64 t, %1; add.f32 %0, %0, t; }"
        : "+r"(*single)
        : "r"(*real));
    asm("/*ptx*/ shl.b16 %0, %1, %2;" : "=r"(narrow[0]) : "r"(narrow[1]), "n"(3));
  });
}
