// RUN: %ptx -O2 %s | FileCheck %s
// RUN: %ptx -O2 -D_FORTIFY_SOURCE=2 %s | FileCheck %s
#include <kernel.hpp>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// CHECK-LABEL: .entry tandem_report
// CHECK-DAG: call{{.*}} vprintf
// CHECK-DAG: call{{.*}} __assertfail
// CHECK-DAG: trap;
void report(int *data) {
  kernel([=] {
    std::printf("%d %s %f\n", *data, "and", 1.5);
    assert(data[1] == 0);
    if (data[2])
      std::abort();
  });
}

// CHECK-LABEL: .entry tandem_bytes
// CHECK-NOT: call.uni
void bytes(char *a, char *b, size_t count) {
  kernel([=] {
    std::memmove(a, a + 1, count);
    std::memset(b, std::memcmp(a, b, count), count);
  });
}
