#pragma once

#include "driver/level_zero/context.hpp"

namespace tandem::driver::level_zero {

/// An immediate command list.
std::unique_ptr<driver::stream> make_stream(context &owner);
/// See device::adopt_stream and device::adopt_marker. Older drivers cannot tell whose these are.
std::unique_ptr<driver::stream> adopt_stream(context &owner, ze_command_list_handle_t handle);
std::shared_ptr<driver::marker> adopt_marker(context &owner, ze_event_handle_t handle);

} // namespace tandem::driver::level_zero
