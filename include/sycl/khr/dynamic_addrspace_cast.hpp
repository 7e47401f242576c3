#pragma once

#include <sycl/khr/split_headers/version.hpp>
#include <sycl/multi_ptr.hpp>

namespace sycl::khr {

template <access::address_space Space, class T>
multi_ptr<T, Space, access::decorated::no> dynamic_addrspace_cast(T *address) {
  return address_space_cast<Space, access::decorated::no>(address);
}

template <access::address_space Space, class T, access::decorated Decorated>
multi_ptr<T, Space, Decorated> dynamic_addrspace_cast(generic_ptr<T, Decorated> address) {
  return address_space_cast<Space, Decorated>(address.get());
}

} // namespace sycl::khr
