// How many registers a kernel would like on Intel's GPUs. The driver's compiler decides alone.
#pragma once

#include <sycl/ext/oneapi/kernel_properties.hpp>

namespace sycl::ext::intel::experimental {

struct grf_size_key {
  template <unsigned Size> using value_t = oneapi::experimental::property_value<grf_size_key, Size>;
};
template <unsigned Size> inline constexpr grf_size_key::value_t<Size> grf_size;

struct grf_size_automatic_key {
  using value_t = oneapi::experimental::property_value<grf_size_automatic_key>;
};
inline constexpr grf_size_automatic_key::value_t grf_size_automatic;

} // namespace sycl::ext::intel::experimental
