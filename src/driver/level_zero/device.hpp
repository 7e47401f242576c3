#pragma once

#include "driver/driver.hpp"
#include "driver/level_zero/api.hpp"

namespace tandem::driver::level_zero {

/// Throws its name and the reason if the device cannot run Tandem's kernels. It is not opened until
/// it is used.
std::unique_ptr<driver::device> make_device(const api &calls, ze_driver_handle_t driver,
                                            ze_device_handle_t handle, uint32_t index);

} // namespace tandem::driver::level_zero
