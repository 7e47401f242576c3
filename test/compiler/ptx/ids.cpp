// RUN: %ptx -O2 %s | FileCheck %s
#include <kernel.hpp>

// A launch that is cut into several gives each its tandem_frame::group_offset.
// CHECK-LABEL: .entry tandem_global_id
// CHECK-DAG: ld.param.b64 [[OFFSET:%rd[0-9]+]], [{{.*}}_param_1+16]
// CHECK-DAG: %ctaid.z
// CHECK-DAG: add.s64 [[GROUP:%rd[0-9]+]], [[OFFSET]],
// CHECK-DAG: %ntid.z
// CHECK-DAG: %tid.z
// CHECK-DAG: mad.lo.s64 {{%rd[0-9]+}}, [[GROUP]],
void global_id(uint64_t *out) {
  kernel<void, TANDEM_FORM_ND_RANGE, 3>([=] { *out = __tandem_global_id(2); });
}

// CHECK-LABEL: .entry tandem_sizes
// CHECK-NOT: %nctaid
// CHECK: _param_1+32]
// CHECK: _param_1+56]
void sizes(uint64_t *out) {
  kernel<void, TANDEM_FORM_ND_RANGE, 2>([=] {
    out[0] = __tandem_group_count(1);
    out[1] = __tandem_global_size(1);
  });
}

// CHECK-LABEL: .entry tandem_unused_axis
// CHECK: st.global.b64 [{{.*}}], 1;
void unused_axis(uint64_t *out) {
  kernel([=] { *out = __tandem_global_id(1) + __tandem_group_count(2); });
}

// CHECK-LABEL: .entry tandem_architecture
// CHECK: st.global.b64 [{{.*}}], 75;
void architecture(uint64_t *out) {
  kernel([=] { *out = __tandem_architecture(); });
}
