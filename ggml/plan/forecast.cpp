// Finds the nodes that an epilogue or a prologue is likely to take, where a longer expression would
// hide them from it. A wrong guess costs a step, and changes no result.
#include "plan/generic/selectors.hpp"
#include "plan/lower.hpp"

namespace tandem::ggml {
namespace {

// A group has a work-item for each float4 of it.
constexpr int64_t longest_quick_row = 4 * row_group_size;

class forecast {
public:
  forecast(const value_graph &flow, const composites &groups) : m_flow(flow), m_groups(groups) {}

  /// Its norm can then be the prologue of attention, or of the next matmul.
  bool is_epilogue(tensor_id node, tensor_id norm) const {
    const tensor_view &value = m_flow[node].view;
    if (m_flow.is(node, "ROPE"))
      return value.extent[2] == 1 && is_product(only_source(node, 0), 1);
    const bool is_first_norm =
        value.rows() == 1 || (m_flow.is(norm, "NORM") && !m_groups.has_images());
    return m_flow.is(node, "ADD") && is_first_norm && !is_mixture(node) && is_product(node, 2);
  }

  /// Whether the node is an RMS norm of long rows, with its weight, that only matmuls read. Their
  /// prologues then take it, and the rows before it can be cut into chunks.
  bool is_prologue(tensor_id norm) const {
    const int64_t length = m_flow[norm].view.extent[0];
    const std::span<const use> weighers = m_flow.readers(norm);
    if (!m_flow.is(norm, "RMS_NORM") || length <= longest_quick_row || m_groups.has_images() ||
        weighers.size() != 1 || !m_flow.is(weighers[0].node, "MUL") ||
        m_flow.is_resident(weighers[0].node))
      return false;
    return std::ranges::all_of(m_flow.readers(weighers[0].node), [&](const use &read) {
      return m_flow.is(read.node, "MUL_MAT") && read.slot == 1 &&
             m_flow.source(read).view.extent[0] == length;
    });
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

bool ends_expression(const value_graph &flow, const composites &groups, tensor_id node) {
  const std::span<const use> readers = flow.readers(node);
  const forecast ahead(flow, groups);
  return readers.size() == 1 && flow[readers[0].node].op->select == select_norm &&
         (ahead.is_epilogue(node, readers[0].node) || ahead.is_prologue(readers[0].node));
}

} // namespace tandem::ggml
