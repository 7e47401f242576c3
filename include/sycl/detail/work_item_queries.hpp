// The running work-item's place in its launch, in SYCL's order of dimensions.
#pragma once

#include <sycl/id.hpp>
#include <tandem/abi/builtins.h>

namespace sycl::detail {

inline constexpr uint32_t largest_group = 1024;

/// Opens the constructors of the classes that only the implementation may make.
struct internal_tag {
  explicit internal_tag() = default;
};

template <int Dimensions> constexpr uint32_t axis_of(int dimension) noexcept {
  return Dimensions == 1 ? 0 : static_cast<uint32_t>(Dimensions - 1 - dimension);
}

template <int D> id<D> global_id() noexcept {
  return make_index<id<D>>([](int d) { return __tandem_global_id(axis_of<D>(d)); });
}
template <int D> range<D> global_range() noexcept {
  return make_index<range<D>>([](int d) { return __tandem_global_size(axis_of<D>(d)); });
}
template <int D> id<D> group_id() noexcept {
  return make_index<id<D>>([](int d) { return __tandem_group_id(axis_of<D>(d)); });
}
template <int D> range<D> group_range() noexcept {
  return make_index<range<D>>([](int d) { return __tandem_group_count(axis_of<D>(d)); });
}
template <int D> id<D> local_id() noexcept {
  return make_index<id<D>>([](int d) { return __tandem_local_id(axis_of<D>(d)); });
}
template <int D> range<D> local_range() noexcept {
  return make_index<range<D>>([](int d) { return __tandem_local_size(axis_of<D>(d)); });
}

// A work-group is small, and 32-bit arithmetic is what GPUs and vector units are quick at.
template <int D> uint32_t local_linear_id() noexcept {
  uint32_t linear = __tandem_local_id(D - 1);
  if constexpr (D > 2)
    linear = linear * __tandem_local_size(1) + __tandem_local_id(1);
  if constexpr (D > 1)
    linear = linear * __tandem_local_size(0) + __tandem_local_id(0);
  return linear;
}
inline uint32_t local_linear_range() noexcept {
  return __tandem_local_size(0) * __tandem_local_size(1) * __tandem_local_size(2);
}

} // namespace sycl::detail
