// RUN: not %compile -O0 -g %s 2>&1 | FileCheck %s
// RUN: not %compile -O3 %s 2>&1 | FileCheck %s
#include <kernel.hpp>

// CHECK: function_pointer.cpp:[[@LINE+5]]:{{[0-9]+}}: error: a kernel cannot call through a function pointer
// CHECK-NEXT: compiling 'submit (function_pointer.cpp:[[@LINE+7]])' for cpu
// CHECK-NEXT: in 'inner', called at {{.*}}function_pointer.cpp:[[@LINE+4]]:
// CHECK-NEXT: in 'outer', called at {{.*}}function_pointer.cpp:[[@LINE+5]]:
// CHECK-NEXT: [[@LINE+1]] | int inner
int inner(int (*function)()) { return function(); }
int outer(int (*function)()) { return inner(function); }
void submit(int *out, int (*function)()) {
  kernel([=] { *out = outer(function); });
}

struct shape {
  virtual int area() const;
};
void dispatch(int *out, const shape *unknown) {
  // CHECK: function_pointer.cpp:[[@LINE+1]]:{{.*}} or make a virtual call
  kernel([=] { *out = unknown->area(); });
}
// CHECK: 2 errors generated
