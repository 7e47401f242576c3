// RUN: %compile -O2 -Rpass=tandem --tandem-targets=cpu-scalar %s 2>&1 | count 0
// RUN: %ir -O2 --tandem-targets=cpu-scalar %s | FileCheck %s --implicit-check-not=+avx2
// RUN: %compile -O2 -Rpass=tandem --tandem-targets=cpu-scalar,cpu %s 2>&1 | FileCheck %s --check-prefix=BOTH
// RUN: %ir -O2 --tandem-targets=cpu-scalar,cpu-basic %s | FileCheck %s --implicit-check-not=+avx512f
// RUN: %compile -O2 -Rpass=tandem --tandem-targets=cpu-basic %s 2>&1 | FileCheck %s --check-prefix=BOTH
#include <kernel.hpp>

void submit(int *a) {
  // CHECK: store {{.*}}1234
  // BOTH: remark: kernel {{.*}} work-items to a vector
  // BOTH-NOT: remark: kernel
  kernel([=]() TANDEM_TARGETS("cpu") { a[__tandem_global_id(0)] = 1234; });
}
