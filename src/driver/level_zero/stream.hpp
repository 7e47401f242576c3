#pragma once

#include "driver/level_zero/context.hpp"

namespace tandem::driver::level_zero {

/// An immediate command list.
std::unique_ptr<driver::stream> make_stream(context &owner);

} // namespace tandem::driver::level_zero
