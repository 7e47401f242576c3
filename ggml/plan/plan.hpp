// Turns a graph into steps. This is a pure function: it reads no tensor and touches no device.
#pragma once

#include "plan/graph.hpp"
#include "plan/kernel.hpp"
#include "plan/layout.hpp"

#include <string>
#include <vector>

namespace tandem::ggml {

/// What the planner may use.
struct plan_limits {
  bool uses_tuned_kernels = false;
  tuned::device_facts device;
  /// Memory that is the plan's alone while it runs, with `memory_alignment`. If the plan turns out
  /// to need more than there is, make it again with more.
  uint8_t *scratch = nullptr;
};

/// Running a step only submits work: it never allocates, waits or reads back.
struct step {
  kernel work;
  uint8_t *scratch = nullptr;
  std::vector<tensor_id> nodes; ///< Those it computes, in the graph's order.
};

struct plan {
  std::vector<step> steps;
  int64_t scratch_bytes = 0;
  std::vector<tuned::weight_matrix> tiled_weights; ///< Read in the tile layout.
  std::vector<byte_range> plain_weights;           ///< Read or written in ggml's layout.
};

/// Throws std::invalid_argument for a node that `select_kernels` refuses.
plan make_plan(graph work, const plan_limits &limits);

/// One line for each step.
std::string describe(const plan &steps, const graph &work);

} // namespace tandem::ggml
