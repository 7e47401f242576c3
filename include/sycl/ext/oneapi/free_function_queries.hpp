// The running work-item, for code that was not passed it. Only for nd_range kernels.
#pragma once

#include <sycl/khr/split_headers/version.hpp>
#include <sycl/nd_item.hpp>

namespace sycl::ext::oneapi::this_work_item {

template <int Dimensions> nd_item<Dimensions> get_nd_item() noexcept {
  return sycl::detail::this_nd_item<Dimensions>();
}
template <int Dimensions> group<Dimensions> get_work_group() noexcept {
  return sycl::detail::this_group<Dimensions>();
}
inline sycl::sub_group get_sub_group() noexcept {
  return sycl::sub_group(sycl::detail::internal_tag());
}

} // namespace sycl::ext::oneapi::this_work_item
