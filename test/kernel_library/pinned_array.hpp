#pragma once

#include <sycl/sycl.hpp>

#include <memory>
#include <new>

namespace tandem::test {

inline sycl::queue &queue() {
  static sycl::queue instance{sycl::property::queue::in_order()};
  return instance;
}

struct free_memory {
  void operator()(void *memory) const { sycl::free(memory, queue()); }
};

/// Value-initialised elements that both the host and kernels can reach.
template <typename T> std::unique_ptr<T[], free_memory> pinned_array(size_t count) {
  std::unique_ptr<T[], free_memory> array(sycl::malloc_host<T>(count, queue()));
  if (!array)
    throw std::bad_alloc();
  std::uninitialized_value_construct_n(array.get(), count);
  return array;
}

} // namespace tandem::test
