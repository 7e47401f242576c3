#pragma once

#include "driver/driver.hpp"

namespace tandem::driver::cpu {

/// The one device that is all cores this process may use.
findings find_devices();

} // namespace tandem::driver::cpu
