#pragma once

#include "plan/plan.hpp"

#include <string>

namespace tandem::ggml::testing {

/// Follows the addresses in a plan's kernels through a memory that only remembers which node wrote
/// where. Returns the first fault, or nothing: a step that finds other values than its nodes'
/// sources, writes over what it reads, or leaves a result where the host will not look for it.
std::string find_memory_fault(const graph &work, const plan &steps, const plan_limits &limits);

} // namespace tandem::ggml::testing
