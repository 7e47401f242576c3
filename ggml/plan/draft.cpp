#include "plan/draft.hpp"

#include "plan/operation.hpp"

#include <algorithm>

namespace tandem::ggml {
namespace {

// Keeps planning linear in the size of the graph. The longest fusion spans about 16 nodes.
constexpr int reach = 32;

bool includes(const fusion &fused, tensor_id node) {
  return std::ranges::find(fused.nodes, node) != fused.nodes.end();
}

bool is_read_back(const fusion &fused, tensor_id node) {
  const auto found = std::ranges::find(fused.results, node, &fusion::result::id);
  return found != fused.results.end() && !found->is_passed_on;
}

// Whether `test(node, source)` holds for any source that the fused step reads from memory.
template <class Test> bool any_input(const dataflow &flow, const fusion &fused, Test test) {
  for (const tensor_id node : fused.nodes)
    for (int slot = 0; slot < max_sources; ++slot) {
      const tensor_id source = flow[node].sources[slot];
      const bool is_destination = slot == 2 && flow.is(node, "SET_ROWS");
      if (source == no_tensor || is_destination)
        continue;
      const tensor_id owner = flow[source].owner;
      if ((!includes(fused, owner) || is_read_back(fused, owner)) && test(node, source))
        return true;
    }
  return false;
}

bool touches(const dataflow &flow, tensor_id node, const byte_range &bytes) {
  return bytes_of(flow[node].view).overlaps(bytes) ||
         std::ranges::any_of(flow[node].sources, [&](tensor_id source) {
           return source != no_tensor && bytes_of(flow[source].view).overlaps(bytes);
         });
}

} // namespace

draft::draft(graph &work, const plan_limits &limits)
    : m_flow(work), m_limits(limits), m_is_done(work.tensors.size()) {
  m_plan.steps.reserve(limits.uses_tuned_kernels ? m_flow.order().size() / 2
                                                 : m_flow.order().size());
}

void draft::advance_to(int position) {
  m_position = position;
  std::erase_if(m_scratch, [&](const scratch_use &use) { return use.last_position < position; });
}

bool draft::is_within_reach(tensor_id node) const {
  const int position = m_flow.position(node);
  return !is_done(node) && position >= m_position && position < m_position + reach;
}

tensor_id draft::sole_reader(tensor_id id) const {
  const std::span<const tensor_id> readers = m_flow.readers(id);
  const bool has_one = m_flow.is_private(id) && readers.size() == 1 && is_within_reach(readers[0]);
  return has_one ? readers[0] : no_tensor;
}

tensor_id draft::next(tensor_id id, std::string_view op) const {
  const tensor_id reader = sole_reader(id);
  return m_flow.is(reader, op) && m_flow[reader].owner != id ? reader : no_tensor;
}

bool draft::reads_all_of(tensor_id node, int slot, tensor_id value) const {
  const tensor_id source = m_flow[node].sources[slot];
  return source != no_tensor && m_flow[source].owner == m_flow[value].owner &&
         have_same_elements(m_flow[source].view, m_flow[value].view);
}

// No node that the step overtakes may be the one that writes an input.
bool draft::are_inputs_ready(const fusion &fused) const {
  return !any_input(m_flow, fused, [&](tensor_id node, tensor_id source) {
    const byte_range bytes = bytes_of(m_flow[source].view);
    for (int position = m_position; position < m_flow.position(node); ++position) {
      const tensor_id earlier = m_flow.order()[position];
      const bool is_stored = !includes(fused, earlier) || is_read_back(fused, earlier);
      if (is_stored && !is_done(earlier) && bytes_of(m_flow[earlier].view).overlaps(bytes))
        return true;
    }
    return false;
  });
}

bool draft::collides(const fusion &fused, const fusion::result &result) const {
  const tensor_view &view = m_flow[result.id].view;
  const byte_range bytes = bytes_of(view);
  const bool spoils_input = any_input(m_flow, fused, [&](tensor_id, tensor_id source) {
    const tensor_view &input = m_flow[source].view;
    return bytes_of(input).overlaps(bytes) && source != fused.consumed &&
           !(source == result.may_replace && have_same_elements(input, view));
  });
  if (spoils_input)
    return true;
  for (int position = m_position; position < m_flow.position(result.id); ++position) {
    const tensor_id overtaken = m_flow.order()[position];
    if (!includes(fused, overtaken) && touches(m_flow, overtaken, bytes))
      return true;
  }
  // Of two results in one place, the earlier gives way.
  return std::ranges::any_of(fused.results, [&](const fusion::result &other) {
    return m_flow.position(other.id) > m_flow.position(result.id) &&
           bytes_of(m_flow[other.id].view).overlaps(bytes);
  });
}

bool draft::make_room(const fusion &fused) {
  std::vector<kernel> unused;
  for (const tensor_id node : fused.nodes) {
    unused.clear();
    if (select_kernels(node_of(m_flow.source_graph(), node), unused))
      return false;
  }
  if (!are_inputs_ready(fused))
    return false;

  std::vector<tensor_id> displaced;
  for (const fusion::result &result : fused.results) {
    if (!collides(fused, result))
      continue;
    if (!m_flow.is_private(result.id))
      return false;
    displaced.push_back(result.id);
  }
  for (const tensor_id id : displaced) {
    const byte_range bytes = bytes_of(m_flow[id].view);
    m_flow.move(id,
                take_scratch(static_cast<int64_t>(bytes.end - bytes.begin), m_flow.last_use(id)));
  }
  return true;
}

uint8_t *draft::take_scratch(int64_t bytes, int last_position) {
  const int64_t padded = aligned_size(bytes);
  int64_t offset = 0;
  auto next = m_scratch.begin();
  for (; next != m_scratch.end() && next->offset < offset + padded; ++next)
    offset = next->end;
  m_scratch.insert(next, {offset, offset + padded, last_position});
  m_plan.scratch_bytes = std::max(m_plan.scratch_bytes, offset + padded);
  return m_limits.scratch + offset;
}

void draft::note_weights(const step &added) {
  const auto *projection = std::get_if<tuned::projection>(&added.work);
  for (int i = 0; projection && i < projection->product_count; ++i)
    m_plan.tiled_weights.push_back(projection->products[i].weights);

  const auto note_plain = [&](tensor_id id) {
    if (id != no_tensor && m_flow[id].is_weight)
      m_plan.plain_weights.push_back(bytes_of(m_flow[id].view));
  };
  for (const tensor_id node : added.nodes) {
    note_plain(node);
    const bool is_product = m_flow.is(node, "MUL_MAT") || m_flow.is(node, "MUL_MAT_ID");
    const int first_plain = projection && is_product ? 1 : 0;
    for (int slot = first_plain; slot < max_sources; ++slot)
      note_plain(m_flow[node].sources[slot]);
  }
}

void draft::add(const kernel &work, std::vector<tensor_id> nodes, int64_t scratch_bytes) {
  std::ranges::sort(nodes, {}, [&](tensor_id node) { return m_flow.position(node); });
  for (const tensor_id node : nodes)
    m_is_done[node] = true;
  uint8_t *scratch = scratch_bytes == 0 ? nullptr : take_scratch(scratch_bytes, m_position);
  m_plan.steps.push_back({work, scratch, std::move(nodes)});
  note_weights(m_plan.steps.back());
}

plan draft::finish() && { return std::move(m_plan); }

} // namespace tandem::ggml
