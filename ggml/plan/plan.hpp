// Turns a graph into steps. This is a pure function: it reads no tensor and touches no device.
#pragma once

#include "plan/graph.hpp"
#include "plan/kernel.hpp"
#include "plan/kernel_set.hpp"
#include "plan/task.hpp"
#include "tile/packed_layout.hpp"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tandem::ggml {

/// What the planner may use.
struct plan_limits {
  kernel_set kernels = kernel_set::general;
  tuned::device_facts device;
  /// Memory that is the plan's alone, with `memory_alignment`. If the plan turns out to need more
  /// than there is, make it again with more.
  uint8_t *scratch = nullptr;

  [[nodiscard]] bool fuses() const { return kernels >= kernel_set::fused; }
  [[nodiscard]] bool has_tensor_cores() const { return kernels == kernel_set::tuned; }
  [[nodiscard]] row_limits for_rows() const {
    // Up to Turing, row kernels have the code for sm_60, which also keeps its arguments there.
    const bool is_after_turing =
        has_tensor_cores() && device.local_memory_bytes > tuned::turing_local_bytes;
    const int argument_bytes = is_after_turing ? 0 : 4096;
    return {device.compute_units, device.local_memory_bytes - argument_bytes};
  }
};

/// Running a step only submits work: it never allocates, waits or reads back.
struct step {
  kernel work;
  uint8_t *scratch = nullptr;
  std::vector<tensor_id> nodes; ///< Those it computes, in the graph's order.
  double multiply_adds = 0;
};

/// A tensor that the host could read after the graph, though the plan has not stored it in its
/// place.
struct debt {
  byte_range place; ///< At the addresses that the host knows.
  std::string name;
  /// They compute it at the start of block zero. Empty if that would have held too much memory.
  std::vector<generic_task> tasks;
  int64_t bytes = 0;             ///< Of block zero.
  std::vector<byte_range> needs; ///< What the tasks read.
};

struct plan {
  std::vector<step> steps;
  kernel_set kernels = kernel_set::general;
  int64_t scratch_bytes = 0;
  std::vector<tuned::weight_matrix> packed_weights; ///< Read in the packed layout.
  std::vector<byte_range> plain_weights;            ///< Read or written in ggml's layout.

  std::vector<std::shared_ptr<const debt>> debts;
  // All three are sorted and disjoint.
  std::vector<byte_range> inputs;    ///< What the host takes the graph to read.
  std::vector<byte_range> results;   ///< What the host takes it to write.
  std::vector<byte_range> clobbered; ///< The real memory that it may write.
};

/// Throws std::invalid_argument for a node that `select_kernels` refuses.
plan make_plan(const graph &work, const plan_limits &limits);

/// Computes a debt at the start of `memory`. Its `scratch_bytes` are what that must hold.
plan plan_payment(const debt &owed, uint8_t *memory);

/// For each tensor, whether its plan may touch the memory that the host gave it.
std::vector<bool> find_residents(const graph &work);

/// Whether a graph with such a node works on images. No graph that decodes tokens has one.
bool is_image_op(std::string_view name, const op_parameters &parameters);

/// One line for each step.
std::string describe(const plan &steps, const graph &work);

} // namespace tandem::ggml
