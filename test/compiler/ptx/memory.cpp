// RUN: %ptx -O2 %s | FileCheck %s --implicit-check-not='{{\.local|(ld|st)\.[bfuv]}}'
#include <kernel.hpp>

// CHECK: .extern .shared .align 1024 .b8 local_memory[]
// CHECK-LABEL: .entry tandem_both_local_memories
// CHECK: .shared .align 128 .b8 group_scratch[64]
// CHECK: st.shared.b32 [%r{{[0-9]+}}]
// CHECK: bar.sync 0
// CHECK: ld.shared.b32
void both_local_memories(int *out) {
  kernel([=] {
    static_cast<int *>(__tandem_local_memory())[local_id()] = *out;
    __tandem_group_barrier();
    *out = static_cast<int *>(__tandem_group_scratch(16))[local_id()];
    static_cast<int *>(__tandem_group_scratch(64))[local_id()] = 1;
  });
}

struct alignas(16) mixed {
  short scale;
  char bytes[10];
  float offset;
};

// CHECK-LABEL: .entry tandem_wide_copy
// CHECK: ld.global.v{{4.b32|2.b64}}
// CHECK: st.global.v{{4.b32|2.b64}}
void wide_copy(mixed *data) {
  kernel([=] {
    mixed copy = data[local_id()];
    copy.offset += copy.scale;
    data[local_id() + 1] = copy;
  });
}

// CHECK-LABEL: .entry tandem_captured_array
// CHECK: ld.param.b32
void captured_array(int *out) {
  const int array[100] = {*out};
  kernel([=] { *out = array[local_id()]; });
}

// CHECK: .global .align {{[0-9]+}} .b8 table
// CHECK-LABEL: .entry tandem_constant_table
// CHECK: ld.global.nc.b32
void constant_table(int *out) {
  static constexpr int primes[] = {2, 3, 5, 7, 11};
  kernel([=] { *out = primes[local_id()]; });
}

// CHECK-LABEL: .entry tandem_accumulators
void accumulators(float *data, int count) {
  kernel([=] {
    float sums[64] = {};
    for (int row = 0; row < count; ++row)
      for (int i = 0; i < 64; ++i)
        sums[i] += data[row * 64 + i];
    for (int i = 0; i < 64; ++i)
      data[i] = sums[i];
  });
}
