#pragma once

#include "driver/foreign_objects.hpp"
#include "driver/level_zero/context.hpp"

namespace tandem::driver::level_zero {

std::unique_ptr<foreign_objects> make_foreign_objects(context &owner);

void enqueue_foreign(context &owner, ze_command_list_handle_t list, const foreign_launch &work);

} // namespace tandem::driver::level_zero
