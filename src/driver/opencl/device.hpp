#pragma once

#include "driver/driver.hpp"
#include "driver/opencl/api.hpp"

namespace tandem::driver::opencl {

/// Throws the reason if the device cannot run Tandem's kernels. It is not opened until it is used.
std::unique_ptr<driver::device> make_device(api calls, cl_platform_id platform, cl_device_id handle,
                                            uint32_t index);

} // namespace tandem::driver::opencl
