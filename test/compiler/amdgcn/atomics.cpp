// RUN: %amdgcn -O2 --tandem-targets=gfx942 %s | FileCheck %s
#include <kernel.hpp>

// On this processor, sc0 and sc1 spell an access's scope.
// CHECK: global_load_dword {{.*}}] sc0 //
// CHECK: global_load_dword {{.*}}] sc1 //
// CHECK: global_load_dword {{.*}}] sc0 sc1 //
// CHECK: buffer_wbl2 sc1
// CHECK: global_atomic_add
void scopes(uint32_t *data) {
  kernel([=] {
    const auto load = [=](tandem_memory_scope scope) {
      return __tandem_atomic(TANDEM_ATOMIC_LOAD, TANDEM_ATOMIC_U32, data, 0, TANDEM_ORDER_RELAXED,
                             scope);
    };
    uint64_t sum = load(TANDEM_SCOPE_WORK_GROUP);
    sum += load(TANDEM_SCOPE_DEVICE);
    sum += load(TANDEM_SCOPE_SYSTEM);
    __tandem_atomic(TANDEM_ATOMIC_ADD, TANDEM_ATOMIC_U32, data + local_id(), sum,
                    TANDEM_ORDER_RELEASE, TANDEM_SCOPE_DEVICE);
  });
}
