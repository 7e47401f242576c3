// RUN: %ptx -O2 %s | FileCheck %s --implicit-check-not='{{setp|selp|\.local}}'
#include <kernel.hpp>

// An address with one origin is not tested at run time, and a variable stays in its register.
// CHECK-LABEL: .entry tandem_known_origins
// CHECK: st.global.b32 [%rd{{[0-9]+}}], 6
void known_origins(int *out) {
  kernel([=] {
    const int own = 0;
    *out = __tandem_lies_outside(out + local_id(), TANDEM_SPACE_GLOBAL) +
           __tandem_lies_outside(&own, TANDEM_SPACE_GLOBAL) * 2 +
           __tandem_lies_outside(__tandem_local_memory(), TANDEM_SPACE_PRIVATE) * 4;
  });
}
