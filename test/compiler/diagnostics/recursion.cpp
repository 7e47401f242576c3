// RUN: not %compile -O0 -g %s 2>&1 | FileCheck %s
// RUN: not %compile -O3 %s 2>&1 | FileCheck %s
#include <kernel.hpp>

// CHECK: recursion.cpp:[[@LINE+3]]:{{.*}} error: a kernel cannot use recursion, but 'fibonacci(int)' calls itself
// CHECK-NEXT: compiling 'direct
// CHECK-NEXT: in 'fibonacci', called at {{.*}}recursion.cpp:[[@LINE+3]]:
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
void direct(int *out) {
  kernel([=] { *out = fibonacci(*out); });
}

bool is_even(int n);
// CHECK: recursion.cpp:[[@LINE+4]]:{{.*}} 'is_even(int)' calls itself
// CHECK-NEXT: compiling 'mutual
// CHECK-NEXT: in 'is_odd', called at {{.*}}recursion.cpp:[[@LINE+3]]:
// CHECK-NEXT: in 'is_even', called at {{.*}}recursion.cpp:[[@LINE+4]]:
bool is_odd(int n) { return n != 0 && is_even(n - 1); }
bool is_even(int n) { return n == 0 || is_odd(n - 1); }
void mutual(int *out) {
  kernel([=] { *out = is_even(*out); });
}

// CHECK: recursion.cpp:[[@LINE+2]]:{{.*}} error: a kernel cannot use recursion
int again(void *self, int n) {
  return n ? reinterpret_cast<decltype(&again)>(self)(self, n - 1) : 0;
}
void through_pointer(int *out) {
  kernel([=] { *out = again(reinterpret_cast<void *>(again), *out); });
}
// CHECK: 3 errors generated
