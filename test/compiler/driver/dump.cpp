// RUN: rm -rf %t
// RUN: env TANDEM_DUMP=%t/new %compile --tandem-targets=sm_75,sm_120a %s
// RUN: env LC_ALL=C ls %t/new | FileCheck %s
// RUN: not env TANDEM_DUMP=%s %compile %s 2>&1 | FileCheck %s --check-prefix=UNWRITABLE
#include <kernel.hpp>

// CHECK: name-2.sm_120a.ptx
// CHECK-NEXT: name-2.sm_75.ptx
// CHECK-NEXT: name.sm_120a.ptx
// CHECK-NEXT: name.sm_75.ptx
// UNWRITABLE: error: TANDEM_DUMP: cannot write {{.*}}dump.cpp/name.sm_75.ptx
void submit() {
  kernel<class name>([] {});
  kernel<class name>([] {});
}
