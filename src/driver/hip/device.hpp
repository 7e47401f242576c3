#pragma once

#include "driver/driver.hpp"

namespace tandem::driver::hip {

/// AMD's GPUs, numbered in HIP's order and listed strongest first.
findings find_devices();

} // namespace tandem::driver::hip
