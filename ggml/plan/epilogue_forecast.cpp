// Finds the nodes that an epilogue is likely to take, where their readers' expressions would
// otherwise hide them from it. A wrong guess costs a step, and changes no result.
#include "plan/generic/selectors.hpp"
#include "plan/lower.hpp"

namespace tandem::ggml {
namespace {

class forecast {
public:
  forecast(const value_graph &flow, const composites &groups) : m_flow(flow), m_groups(groups) {}

  /// A norm of the node can then be the prologue of attention, or of the next matvec.
  bool holds(tensor_id node) const {
    const tensor_view &value = m_flow[node].view;
    if (m_flow.is(node, "ROPE"))
      return value.extent[2] == 1 && is_product(only_source(node, 0), 1);
    return m_flow.is(node, "ADD") && value.rows() == 1 && !is_mixture(node) && is_product(node, 2);
  }

private:
  /// `no_tensor` unless the source is a value that nothing else reads.
  tensor_id only_source(tensor_id node, int slot) const {
    const tensor_id origin = m_flow.origin(node, slot);
    return origin != no_tensor && m_flow.readers(origin).size() == 1 ? origin : no_tensor;
  }

  bool is_mixture(tensor_id node) const {
    return node != no_tensor && m_groups.of(node).kind == composite::form::weighted_sum;
  }

  /// A matmul or a sum of experts, perhaps with so many things added.
  bool is_product(tensor_id node, int additions) const {
    if (m_flow.is(node, "MUL_MAT") || is_mixture(node))
      return true;
    return additions > 0 && m_flow.is(node, "ADD") &&
           (is_product(only_source(node, 0), additions - 1) ||
            is_product(only_source(node, 1), additions - 1));
  }

  const value_graph &m_flow;
  const composites &m_groups;
};

} // namespace

bool is_likely_epilogue(const value_graph &flow, const composites &groups, tensor_id node) {
  const std::span<const use> readers = flow.readers(node);
  return readers.size() == 1 && flow[readers[0].node].op->select == select_norm &&
         forecast(flow, groups).holds(node);
}

} // namespace tandem::ggml
