// The running work-item, for code that was not passed it. Only for nd_range kernels.
#pragma once

#include <sycl/khr/split_headers/version.hpp>
#include <sycl/nd_item.hpp>

namespace sycl::khr {

template <int Dimensions> nd_item<Dimensions> this_nd_item() noexcept {
  return sycl::detail::this_nd_item<Dimensions>();
}
template <int Dimensions> group<Dimensions> this_group() noexcept {
  return sycl::detail::this_group<Dimensions>();
}
inline sub_group this_sub_group() noexcept { return sub_group(sycl::detail::internal_tag()); }

} // namespace sycl::khr
