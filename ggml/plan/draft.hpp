// A plan in the making, and the guards that every fusion passes.
//
// A fused step runs in the place of its first node, so it writes its results earlier than the host
// expects, and reads all its inputs while it does. The host reuses memory as soon as the unfused
// order allows, so results often lie on something that is still needed. Such a result moves to the
// plan's scratch memory if nobody outside looks at it; otherwise the fusion is given up.
#pragma once

#include "plan/dataflow.hpp"
#include "plan/plan.hpp"

#include <vector>

namespace tandem::ggml {

/// Nodes to be computed by one step.
struct fusion {
  struct result {
    tensor_id id;
    /// A source whose very elements the result may take the place of.
    tensor_id may_replace = no_tensor;
    /// The step's other nodes need it too, and do not get it from memory.
    bool is_passed_on = false;
  };
  std::vector<tensor_id> nodes;
  std::vector<result> results; ///< The other nodes are never stored.
  /// A source that is read completely before anything is written.
  tensor_id consumed = no_tensor;
};

class draft {
public:
  draft(graph &work, const plan_limits &limits);

  const dataflow &flow() const { return m_flow; }
  const plan_limits &limits() const { return m_limits; }

  /// Makes this the position of the next steps.
  void advance_to(int position);
  bool is_done(tensor_id node) const { return m_is_done[node]; }
  /// Null before the first.
  const kernel *previous_step() const {
    return m_plan.steps.empty() ? nullptr : &m_plan.steps.back().work;
  }

  /// Whether a fusion at the present position may take the node in.
  bool is_within_reach(tensor_id node) const;
  /// The one node, within reach, that needs a tensor which is otherwise private; or `no_tensor`.
  tensor_id sole_reader(tensor_id id) const;
  /// The sole reader, if it is this op and has memory of its own.
  tensor_id next(tensor_id id, std::string_view op) const;
  /// Whether a node's source is all of `value`, in order, though perhaps reshaped.
  bool reads_all_of(tensor_id node, int slot, tensor_id value) const;

  /// Checks that the nodes can run now as one step, and moves results out of harm's way. Changes
  /// nothing on failure. On success, describe the kernel with the new addresses and `add` it.
  bool make_room(const fusion &fused);

  /// Memory for the steps at the present position.
  uint8_t *lend_scratch(int64_t bytes) { return take_scratch(bytes, m_position); }

  void add(const kernel &work, std::vector<tensor_id> nodes, int64_t scratch_bytes = 0);
  plan finish() &&;

private:
  struct scratch_use {
    int64_t offset, end;
    int last_position;
  };

  bool are_inputs_ready(const fusion &fused) const;
  bool collides(const fusion &fused, const fusion::result &result) const;
  uint8_t *take_scratch(int64_t bytes, int last_position);
  void note_weights(const step &added);

  dataflow m_flow;
  plan_limits m_limits;
  plan m_plan;
  int m_position = 0;
  std::vector<bool> m_is_done;
  std::vector<scratch_use> m_scratch; // by offset
};

} // namespace tandem::ggml
