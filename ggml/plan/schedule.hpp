// Deals tasks to steps. Tasks that do not depend on one another share a step if a kernel can take
// them.
#pragma once

#include "plan/plan.hpp"

namespace tandem::ggml {

/// The tasks of one step. Several are all row tasks or all matmuls.
using stage = std::vector<task>;

/// `written` has the resident memory that the tasks write, in sorted and disjoint ranges.
std::vector<stage> schedule(std::vector<task> tasks, int block_count,
                            std::span<const byte_range> written, const plan_limits &limits);

/// The bytes that the stage's kernels need for themselves.
int64_t scratch_bytes(const stage &work, const plan_limits &limits);

/// Describes the stage's kernels, whose addresses are real by now.
void append_steps(const stage &work, uint8_t *scratch, const plan_limits &limits,
                  std::vector<step> &steps);

/// Tells all matmuls if some sum their routes.
void note_sums(std::span<step> steps);

} // namespace tandem::ggml
