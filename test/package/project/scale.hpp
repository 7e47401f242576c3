#pragma once

#include <sycl/sycl.hpp>

inline constexpr int factor = 2;

SYCL_EXTERNAL int scale(int value);

template <class Function> int on_device(Function function) {
  sycl::queue queue;
  int *place = sycl::malloc_host<int>(1, queue);
  queue.single_task([=] { *place = function(); }).wait();
  const int result = *place;
  sycl::free(place, queue);
  return result;
}
