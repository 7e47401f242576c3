// Keeps each launch short. A card that drives a display is reset after two seconds on Windows.
#pragma once

#include "plan/operation.hpp"

namespace tandem::ggml {

/// At most. Zero for an op that the memory's rate limits, as that is over in a moment.
double multiply_adds_of(const node &work);

/// Into how many launches the kernels of a step with so much work are cut.
uint32_t launch_parts_for(double multiply_adds, uint32_t compute_units, bool has_tensor_cores);

} // namespace tandem::ggml
