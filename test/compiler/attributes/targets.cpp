// RUN: %ptx --tandem-targets=cpu,sm_80,sm_90a %s | grep -E '^.(target|visible)' | FileCheck %s --implicit-check-not=.target
#include <kernel.hpp>

// CHECK: .target sm_90a
// CHECK-NEXT: tandem_hopper
void hopper() {
  kernel([]() TANDEM_TARGETS("SM_90a, sm_120") { asm("/*ptx*/ wgmma.fence.sync.aligned;"); });
}

void processor() {
  kernel([]() TANDEM_TARGETS("cpu") {});
}

// CHECK: .target sm_80
// CHECK: .target sm_90a
// CHECK-NEXT: tandem_any_gpu
void any_gpu() {
  kernel([]() TANDEM_TARGETS("ptx") {});
}

// CHECK: .target sm_86
// CHECK-NEXT: tandem_added
void added() {
  kernel([]() TANDEM_TARGETS("+sm_86,+gfx90a") {});
}
