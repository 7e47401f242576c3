// RUN: not %compile -O2 -Wno-vla %s 2>&1 | FileCheck %s
#include <kernel.hpp>

int variadic(int count, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, count);
  return __builtin_va_arg(arguments, int);
}

void submit(int *out, int **pointer) {
  // CHECK: host_only.cpp:[[@LINE+1]]:{{.*}} cannot throw an exception
  kernel([=] { throw *out; });
  // CHECK: host_only.cpp:[[@LINE+1]]:{{.*}} cannot use the heap, as 'operator new(unsigned long)' does
  kernel([=] { *pointer = new int; });
  // CHECK: host_only.cpp:[[@LINE+1]]:{{.*}} cannot use long double; use double instead
  kernel([=] { *out *= 1.5L; });
  // CHECK: cannot read the arguments of a C-style variadic function
  // CHECK: in 'variadic', called at {{.*}}host_only.cpp:[[@LINE+1]]:
  kernel([=] { *out = variadic(1, 2); });
  // CHECK: host_only.cpp:[[@LINE+1]]:{{.*}} cannot hold the host's assembly
  kernel([] { asm("nop"); });
  // CHECK: host_only.cpp:[[@LINE+1]]:{{.*}} cannot run inline PTX here
  kernel([] { asm("/*ptx*/ exit;"); });
  kernel([=] {
    // CHECK: host_only.cpp:[[@LINE+1]]:{{.*}} cannot have an array whose size is known only at run time
    int array[*out];
    *pointer = array;
  });
  // CHECK: host_only.cpp:[[@LINE+1]]:{{.*}} scratch memory must be a constant
  kernel([=] { *pointer = static_cast<int *>(__tandem_group_scratch(*out)); });
  // CHECK: cannot jump to the address of a label; use a switch
  kernel([=] {
    void *const labels[] = {&&first, &&second};
    goto *labels[*out];
  first:
    out[1] = 1;
  second:
    out[2] = 2;
  });
  // CHECK: cannot submit another kernel
  kernel([=] { *out = kernel([] {})->size; });
}
