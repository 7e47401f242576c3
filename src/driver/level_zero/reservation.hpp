#pragma once

#include "driver/level_zero/context.hpp"

namespace tandem::driver::level_zero {

/// Null if the driver has no such addresses to give. Commits stop at `memory_bytes` in use.
std::unique_ptr<driver::reservation> reserve(context &owner, uint64_t bytes, uint64_t memory_bytes);

} // namespace tandem::driver::level_zero
