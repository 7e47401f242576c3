#pragma once

#include "driver/driver.hpp"

namespace tandem::driver::opencl {

/// The devices of all platforms, numbered in the loader's order and listed strongest first. A card
/// that two platforms offer is taken from the first.
findings find_devices();

} // namespace tandem::driver::opencl
