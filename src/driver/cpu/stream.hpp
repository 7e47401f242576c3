#pragma once

#include "driver/cpu/pool.hpp"
#include "driver/driver.hpp"

namespace tandem::driver::cpu {

std::unique_ptr<driver::stream> make_stream(pool &threads);

} // namespace tandem::driver::cpu
