#pragma once

#include "driver/driver.hpp"

namespace tandem::driver::cuda {

/// NVIDIA's cards, in the order of its driver. None is opened until it is used.
findings find_devices();

} // namespace tandem::driver::cuda
