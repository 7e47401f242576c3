// Makes kernels without the rest of SYCL, which would take longer to parse than a test to run.
#pragma once

#include <sycl/detail/kernel_entry.hpp>

template <class Name = void, tandem_kernel_form Form = TANDEM_FORM_ND_RANGE, int Dimensions = 1,
          class Body>
tandem_kernel *kernel(const Body &) {
  return sycl::detail::describe_kernel<Name, Body, Form, Dimensions, Body>();
}

inline uint32_t local_id() { return __tandem_local_id(0); }
inline bool is_ptx() { return __tandem_target() == TANDEM_TARGET_PTX; }
