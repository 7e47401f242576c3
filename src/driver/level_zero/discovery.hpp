#pragma once

#include "driver/driver.hpp"

namespace tandem::driver::level_zero {

/// The GPUs of all drivers, numbered in the loader's order and listed strongest first.
findings find_devices();

} // namespace tandem::driver::level_zero
