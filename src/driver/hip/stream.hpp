#pragma once

#include "driver/hip/context.hpp"

namespace tandem::driver::hip {

std::unique_ptr<driver::stream> make_stream(context &card);

} // namespace tandem::driver::hip
