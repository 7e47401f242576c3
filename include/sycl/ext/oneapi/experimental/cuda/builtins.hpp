#pragma once

#include <sycl/sycl.hpp>

#define SYCL_EXT_ONEAPI_CUDA_TEX_CACHE_READ 1

namespace sycl::ext::oneapi::experimental::cuda {

/// Reads what the kernel does not write. It is an ordinary load on every device.
template <class T> T ldg(const T *address) { return *address; }

} // namespace sycl::ext::oneapi::experimental::cuda
