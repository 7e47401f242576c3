// RUN: %amdgcn -O2 --tandem-targets=gfx90a %s | FileCheck %s
#include <kernel.hpp>

#include <cassert>
#include <cstdio>

// CHECK: .args:
// CHECK-NEXT: - .offset: 0
// CHECK-NEXT: .size: 64
// CHECK-NEXT: .value_kind: by_value
// CHECK-NEXT: - .offset: 64
// CHECK-NEXT: .size: 96
// CHECK-NEXT: .value_kind: by_value
// CHECK-NEXT: - .offset: 160
// CHECK-NEXT: .size: 24
// CHECK-NEXT: .value_kind: by_value
// CHECK-NEXT: .group_segment_fixed_size: 0
// CHECK-NEXT: .kernarg_segment_align: 64
// CHECK: .max_flat_workgroup_size: 256
// CHECK-NEXT: .name: tandem_aligned
// CHECK-NEXT: .private_segment_fixed_size: 0
// CHECK-NOT: s_trap
void aligned(int *data) {
  struct alignas(64) body {
    int *data;
    void operator()() const { assert(*data == 1); }
  };
  kernel<class aligned, TANDEM_FORM_RANGE>(body{data});
}

// CHECK: .value_kind: hidden_printf_buffer
// CHECK: .name: tandem_print
// CHECK: amdhsa.printf:
// CHECK-NEXT: 0:0:{{[0-9a-f]+}},%d and %s
// CHECK: global_atomic_cmpswap
void print(int number, const char *words) {
  kernel([=] { std::printf("%d and %s", number, words); });
}

// The member lies where the host has it, and not at 8.
// CHECK: .name: tandem_wide
// CHECK: global_store_dword {{.*}} offset:32
void wide(void *memory) {
  struct record {
    char first;
    __int128 second;
    int third;
  };
  kernel([=] { static_cast<record *>(memory)[local_id()].third = 1; });
}
