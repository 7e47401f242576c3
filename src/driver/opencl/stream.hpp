#pragma once

#include "driver/opencl/context.hpp"

namespace tandem::driver::opencl {

std::unique_ptr<driver::stream> make_stream(context &owner);

} // namespace tandem::driver::opencl
