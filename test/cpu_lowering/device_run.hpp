#pragma once

#include "../kernel_library/pinned_array.hpp"

#include <algorithm>
#include <vector>

namespace tandem::test {

using counter = sycl::atomic_ref<uint32_t, sycl::memory_order::relaxed, sycl::memory_scope::device>;

inline bool has_sub_groups_of(size_t width) {
  const auto sizes = queue().get_device().get_info<sycl::info::device::sub_group_sizes>();
  return std::ranges::count(sizes, width) != 0;
}

/// SYCL leaves it undefined.
inline bool barriers_ignore_returned_items() {
  return queue().get_backend() != sycl::backend::opencl &&
         queue().get_backend() != sycl::backend::ext_tandem_vulkan;
}

/// Submits `commands(handler, outputs)` with `count` zeroed outputs, and returns them afterwards.
template <class T, class Commands> std::vector<T> outputs_of(size_t count, Commands commands) {
  const auto outputs = pinned_array<T>(count);
  queue().submit([&](sycl::handler &handler) { commands(handler, outputs.get()); });
  queue().wait_and_throw();
  return {outputs.get(), outputs.get() + count};
}

} // namespace tandem::test
