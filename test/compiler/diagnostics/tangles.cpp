// RUN: not %compile -O0 -g %s 2>&1 | FileCheck %s
// RUN: not %compile -O2 %s 2>&1 | FileCheck %s
#include <kernel.hpp>

#define AT_A_BREAK(out)                                                                            \
  for (int round = 0;; ++round)                                                                    \
    if (round == (out)[round]) {                                                                   \
      *(out) = static_cast<int>(__tandem_converged_lanes());                                       \
      break;                                                                                       \
    }

// CHECK: tangles.cpp:[[@LINE+3]]:{{.*}} error: one macro holds both a loop and this tangle_group
// CHECK-SAME: make the macro a function
void in_doubt(int *out) {
  kernel([=] { AT_A_BREAK(out) });
}

#define IN_EACH_ROUND(out)                                                                         \
  for (int round = 0; round < *(out); ++round)                                                     \
  (out)[round] = static_cast<int>(__tandem_converged_lanes())

void beyond_doubt(int *out) {
  kernel([=] { IN_EACH_ROUND(out); });
}
// CHECK: 1 error generated
