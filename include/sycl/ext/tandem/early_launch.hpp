// Lets a kernel start while the one before it in an in-order queue is still running.
//
// A kernel that calls `wait_for_predecessor` may be started as soon as every group of its
// predecessor has called `release_successor` or ended. Until the wait returns it must write no
// global memory, and read only what no earlier kernel that may still be running writes. At least
// one of its work-items must wait, or later kernels could overtake the predecessor. Where kernels
// never start early, both calls do nothing.
#pragma once

#include <tandem/abi/builtins.h>

namespace sycl::ext::tandem {

/// Returns when the previous kernel has ended and its writes are visible.
inline void wait_for_predecessor() { __tandem_wait_for_predecessor(); }

/// Allows the next kernel to start. It promises nothing about memory.
inline void release_successor() { __tandem_release_successor(); }

} // namespace sycl::ext::tandem
