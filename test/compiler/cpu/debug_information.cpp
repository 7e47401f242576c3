// RUN: %compile -O0 -g %s
// RUN: llvm-dwarfdump --verify %t.o
// RUN: llvm-dwarfdump %t.o | FileCheck %s
// RUN: %compile -O2 -g %s
// RUN: llvm-dwarfdump --verify %t.o
// RUN: %compile -O2 %s
// RUN: llvm-readelf --sections %t.o | FileCheck %s --check-prefix=WITHOUT --implicit-check-not=.debug
#include <kernel.hpp>

// CHECK: DW_AT_location (DW_OP_fbreg {{.*[[:space:]]+}}DW_AT_abstract_origin ({{.*}} "kept")
// WITHOUT: tandem_images
void submit(int *data) {
  kernel([=] {
    const int kept = data[local_id()];
    __tandem_group_barrier();
    data[local_id() + 1] = kept;
  });
}
