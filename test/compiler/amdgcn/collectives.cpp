// RUN: %amdgcn -O2 --tandem-targets=gfx90a %s | FileCheck %s --check-prefixes=CHECK,CDNA
// RUN: %amdgcn -O0 --tandem-targets=gfx11-generic %s | FileCheck %s --check-prefixes=CHECK,RDNA
#include <kernel.hpp>
#include <sycl/ext/tandem/kernel_attributes.hpp>

// CHECK-LABEL: .name: tandem_barrier
// CHECK: ds_{{write|store}}_b32
// CHECK: s_waitcnt lgkmcnt(0)
// CHECK-NEXT: s_barrier
// CHECK: ds_{{read|load}}_b32
// CHECK: global_store
void barrier(uint32_t *data) {
  kernel([=] {
    auto *local = static_cast<uint32_t *>(__tandem_local_memory());
    local[local_id()] = local_id();
    __tandem_group_barrier();
    data[local_id()] = local[local_id() ^ 64];
  });
}

// The upper half of a wavefront of 64 reads its own lane 3, which is 12 bytes into it.
// CHECK-LABEL: .name: tandem_half_wave
// CDNA: .wavefront_size: 64
// RDNA: .wavefront_size: 32
// CDNA: v_and_b32_e32 [[HALF:v[0-9]+]], 0x80, v
// CDNA: ds_bpermute_b32 v{{[0-9]+}}, [[HALF]], v{{[0-9]+}} offset:12
// RDNA: v_readlane_b32 s{{[0-9]+}}, v{{[0-9]+}}, 3
void half_wave(uint32_t *data) {
  kernel([=]() [[sycl::reqd_sub_group_size(32)]] {
    data[local_id()] = __tandem_shuffle(data[local_id()], 3);
  });
}

// CHECK-LABEL: .name: tandem_width
// CDNA: v_mov_b32_e32 v{{[0-9]+}}, 64
// RDNA: mov_b32{{.*}} v{{[0-9]+}}, 32
void width(uint32_t *data) {
  kernel([=] { *data = __tandem_sub_group_width(); });
}
