#include "plan/picture/versions.hpp"

#include "plan/layout.hpp"
#include "plan/selectors.hpp"

#include <utility>

namespace tandem::ggml::picture {
namespace {

// These write all of their result and nothing else, wherever it lies.
bool can_leave_its_place(const tensor &node) {
  const selector select = node.op->select;
  return select == select_elementwise || select == select_unary || select == select_norm ||
         select == select_group_norm || select == select_soft_max;
}

} // namespace

versions::versions(const dataflow &flow)
    : m_flow(flow), m_facts(flow.source_graph().tensors.size()) {
  std::vector<tensor_id> latest_write(m_facts.size(), no_tensor);
  for (const tensor_id id : flow.source_graph().nodes) {
    const tensor &node = flow[id];
    if (flow.position(id) < 0) {
      m_facts[id].origin = node.view.elements() == 0 ? no_tensor : origin(node.sources[0]);
      continue;
    }
    for (const tensor_id source : node.sources) {
      if (source == no_tensor || source == id || flow[source].view.elements() == 0)
        continue;
      m_is_functional &= shows_origin(source, latest_write[flow[source].owner]);
      if (origin(source) != no_tensor) {
        ++m_facts[origin(source)].reads;
        m_facts[origin(source)].last_reader = id;
      }
    }
    m_is_functional &= node.op && (node.owner == id || can_leave_its_place(node));
    const tensor_id earlier = std::exchange(latest_write[node.owner], id);
    if (earlier != no_tensor && have_same_elements(flow[earlier].view, node.view))
      m_facts[earlier].is_overwritten = true;
    m_facts[id].origin = id;
    m_facts[id].earlier_write = earlier;
  }
}

bool versions::shows_origin(tensor_id source, tensor_id latest_write) const {
  const tensor_view &shown = m_flow[source].view;
  const byte_range bytes = bytes_of(shown);
  for (tensor_id write = latest_write; write != origin(source);
       write = m_facts[write].earlier_write)
    if (write == no_tensor || bytes_of(m_flow[write].view).overlaps(bytes))
      return false;
  if (origin(source) == no_tensor || origin(source) == source)
    return true;
  const tensor_view &whole = m_flow[origin(source)].view;
  return is_contiguous(whole) && whole.type == shown.type && bytes_of(whole).begin <= bytes.begin &&
         bytes.end <= bytes_of(whole).end;
}

tensor_id versions::origin(tensor_id node, int slot) const {
  const tensor_id source = m_flow[node].sources[slot];
  return source == node ? no_tensor : origin(source);
}

tensor_id versions::sole_reader(tensor_id node) const {
  return reads(node) == 1 ? m_facts[node].last_reader : no_tensor;
}

bool versions::is_kept(tensor_id node) const {
  return !m_facts[node].is_overwritten && !m_flow.is_private(m_flow[node].owner);
}

} // namespace tandem::ggml::picture
