#pragma once

#include "driver/opencl/context.hpp"

namespace tandem::driver::opencl {

std::unique_ptr<driver::stream> make_stream(context &owner);
/// See device::adopt_stream and device::adopt_marker.
std::unique_ptr<driver::stream> adopt_stream(context &owner, cl_command_queue handle);
std::shared_ptr<driver::marker> adopt_marker(context &owner, cl_event handle);

} // namespace tandem::driver::opencl
