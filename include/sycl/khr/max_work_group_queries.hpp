// A launch of any size is cut to fit the device, so the only limit is that ids have 64 bits.
#pragma once

#include <sycl/info/device.hpp>

#define SYCL_KHR_MAX_WORK_GROUP_QUERIES 1

namespace sycl::khr::info::device {

TANDEM_DEVICE_DESCRIPTOR(max_work_group_range_size, std::size_t, SIZE_MAX / facts.max_group_size);
template <int Dimensions = 3>
TANDEM_DEVICE_DESCRIPTOR(max_work_group_range, range<Dimensions>,
                         Result() + SIZE_MAX / facts.max_group_size);

} // namespace sycl::khr::info::device
