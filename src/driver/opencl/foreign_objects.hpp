#pragma once

#include "driver/foreign_objects.hpp"
#include "driver/opencl/context.hpp"

namespace tandem::driver::opencl {

std::unique_ptr<foreign_objects> make_foreign_objects(context &owner);

void enqueue_foreign(context &owner, cl_command_queue queue, const foreign_launch &work);

} // namespace tandem::driver::opencl
