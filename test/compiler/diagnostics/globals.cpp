// RUN: not %compile -O0 -g %s 2>&1 | FileCheck %s
// RUN: not %compile -O3 %s 2>&1 | FileCheck %s
#include <kernel.hpp>

int counter;
extern const int elsewhere;
thread_local int own;
int *const addresses[] = {nullptr, &counter};
const int table[] = {1, 2, 3};

// CHECK: globals.cpp:[[@LINE+3]]:{{.*}} error: a kernel cannot use the mutable global 'counter'; make it constexpr
// CHECK-NEXT: compiling
// CHECK-NEXT: in 'next', called at {{.*}}globals.cpp:[[@LINE+4]]:
int next() { return ++counter; }

void submit(int *out) {
  kernel([=] { *out = next(); });
  // CHECK: globals.cpp:[[@LINE+1]]:{{.*}} the global 'elsewhere', whose value is not in this file
  kernel([=] { *out = elsewhere; });
  // CHECK: globals.cpp:[[@LINE+1]]:{{.*}} the mutable global 'own'
  kernel([=] { *out = own; });
  // CHECK: globals.cpp:[[@LINE+1]]:{{.*}} the mutable global 'counter'
  kernel([=] { *out = *addresses[*out]; });
  kernel([=, copy = counter] { *out = table[copy]; });
}
// CHECK: 4 errors generated
