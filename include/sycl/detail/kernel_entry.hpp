// Where a C++ function object becomes a kernel.
#pragma once

#include <sycl/ext/tandem/kernel_attributes.hpp>
#include <tandem/abi/builtins.h>

namespace sycl::detail {

// The front end knows this function by its annotation, and reads its first two template arguments.
template <class Name, class UserKernel, class Body>
__attribute__((annotate("tandem.kernel"))) void kernel_entry(const void *object) {
  (*static_cast<const Body *>(object))();
}

/// The descriptor of the kernel that runs `Body::operator()() const` for each work-item.
///
/// Somewhere inside, `Body` calls `UserKernel::operator()`, whose attributes apply to the kernel.
/// `Name` is the user's name for the kernel, which may be incomplete, or `void`.
template <class Name, class UserKernel, tandem_kernel_form Form, int Dimensions, class Body>
tandem_kernel *describe_kernel() {
  return __tandem_kernel(&kernel_entry<Name, UserKernel, Body>, sizeof(Body), alignof(Body), Form,
                         Dimensions);
}

} // namespace sycl::detail
