// Finds the nodes that an epilogue is likely to take, where their readers' expressions would
// otherwise hide them from it. A wrong guess costs a step, and changes no result.
#include "plan/generic/selectors.hpp"
#include "plan/lower.hpp"

namespace tandem::ggml {
namespace {

// With more, the steps that this saves take little of the time.
constexpr int64_t few_tokens = 8;

class forecast {
public:
  forecast(const value_graph &flow, const composites &groups) : m_flow(flow), m_groups(groups) {}

  /// The node has this one reader.
  bool holds(tensor_id node, const use &read) const {
    const tensor_view &value = m_flow[node].view;
    if (m_flow[read.node].op->select == select_norm) {
      // The norm can then be the prologue of attention, or of the next matvec.
      if (m_flow.is(node, "ROPE"))
        return value.extent[2] == 1 && is_product(only_source(node, 0), 1);
      return m_flow.is(node, "ADD") && value.rows() == 1 && !is_mixture(node) &&
             is_product(node, 2);
    }
    // A matmul that sums experts takes only stored addends.
    return (m_flow.is(node, "ADD") || m_flow.is(node, "MUL")) && value.rows() <= few_tokens &&
           has_source(node, [&](tensor_id source) { return m_flow.is(source, "MUL_MAT"); }) &&
           m_flow.is(read.node, "ADD") && is_mixture(only_source(read.node, 1 - read.slot));
  }

private:
  /// `no_tensor` unless the source is a value that nothing else reads.
  tensor_id only_source(tensor_id node, int slot) const {
    const tensor_id origin = m_flow.origin(node, slot);
    return origin != no_tensor && m_flow.readers(origin).size() == 1 ? origin : no_tensor;
  }

  template <class Test> bool has_source(tensor_id node, Test test) const {
    return test(only_source(node, 0)) || test(only_source(node, 1));
  }

  bool is_mixture(tensor_id node) const {
    return node != no_tensor && m_groups.of(node).kind == composite::form::weighted_sum;
  }

  /// A matmul or a sum of experts, perhaps with so many things added.
  bool is_product(tensor_id node, int additions) const {
    if (m_flow.is(node, "MUL_MAT") || is_mixture(node))
      return true;
    return additions > 0 && m_flow.is(node, "ADD") &&
           has_source(node, [&](tensor_id source) { return is_product(source, additions - 1); });
  }

  const value_graph &m_flow;
  const composites &m_groups;
};

} // namespace

bool is_likely_epilogue(const value_graph &flow, const composites &groups, tensor_id node) {
  const std::span<const use> readers = flow.readers(node);
  return readers.size() == 1 && forecast(flow, groups).holds(node, readers[0]);
}

} // namespace tandem::ggml
