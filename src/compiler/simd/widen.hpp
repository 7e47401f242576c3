#pragma once

#include "compiler/simd/operations.hpp"

namespace tandem::compiler::simd {

/// Makes `function`, which has passed `simplify_for_lanes`, run `lanes` work-items at once.
///
/// Before, they differ only in `__tandem_lane()`. Afterwards that builtin is gone, and so are
/// shuffles, ballots and sub-group barriers; `__tandem_lane_count()` says how many lanes have
/// work-items. Group barriers stay. `function` returns a constant.
void widen(llvm::Function &function, unsigned lanes, const machine &processor,
           slow_listener is_slow);

} // namespace tandem::compiler::simd
