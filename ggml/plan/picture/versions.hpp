// A graph as values rather than memory: what is computed in place counts as a new tensor.
#pragma once

#include "plan/dataflow.hpp"

#include <vector>

namespace tandem::ggml::picture {

class versions {
public:
  /// Borrows the flow.
  explicit versions(const dataflow &flow);

  /// Whether every node is a function of what its sources' own nodes computed. If not, the graph
  /// relies on writes through other views of the same memory, and nothing below holds.
  bool is_functional() const { return m_is_functional; }

  /// The node that computed what a tensor shows, or `no_tensor` if it comes from outside.
  tensor_id origin(tensor_id id) const { return id == no_tensor ? id : m_facts[id].origin; }
  /// The origin of a node's source. A cast's source that names the cast itself has none.
  tensor_id origin(tensor_id node, int slot) const;

  /// How many sources show the node's result, and one more if it is kept.
  int reads(tensor_id node) const { return m_facts[node].reads + (is_kept(node) ? 1 : 0); }
  /// `no_tensor` unless there is just one read.
  tensor_id sole_reader(tensor_id node) const;
  /// Whether the result must be in its place in the host's memory when the graph ends.
  bool is_kept(tensor_id node) const;

private:
  struct facts {
    tensor_id origin = no_tensor;
    tensor_id earlier_write = no_tensor; ///< to the same owner
    tensor_id last_reader = no_tensor;
    int reads = 0;
    bool is_overwritten = false;
  };

  bool shows_origin(tensor_id source, tensor_id latest_write) const;

  const dataflow &m_flow;
  std::vector<facts> m_facts;
  bool m_is_functional = true;
};

} // namespace tandem::ggml::picture
