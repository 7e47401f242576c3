// A launch of any size is cut to fit the device, so the only limit is that ids have 64 bits.
#pragma once

#include <sycl/info/device.hpp>
#include <sycl/khr/split_headers/version.hpp>

namespace sycl::khr::info::device {

TANDEM_DEVICE_DESCRIPTOR(max_work_group_range_size, std::size_t, SIZE_MAX / facts.max_group_size);
template <int Dimensions = 3>
TANDEM_DEVICE_DESCRIPTOR(max_work_group_range, range<Dimensions>,
                         Result() + SIZE_MAX / facts.max_group_size);

} // namespace sycl::khr::info::device
