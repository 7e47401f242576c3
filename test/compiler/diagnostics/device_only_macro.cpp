// RUN: tandem++ -fsyntax-only %s 2>&1 | FileCheck %s

// CHECK: device_only_macro.cpp:[[@LINE+1]]:8: warning: __SYCL_DEVICE_ONLY__ is never defined{{.*}}__tandem_target()
#ifdef __SYCL_DEVICE_ONLY__
// CHECK: device_only_macro.cpp:[[@LINE+1]]:{{.*}} warning: __SYCL_DEVICE_ONLY__
#elif defined(__SYCL_DEVICE_ONLY__)
#endif
