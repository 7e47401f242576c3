// Which nodes row programs compute, and which of those are never stored.
#include "plan/generic/selectors.hpp"
#include "plan/lower.hpp"

#include <bit>

namespace tandem::ggml {
namespace {

// With this hint the host promises what the matrix holds, and its own backends do not read it.
constexpr int hint_parameter = 1;
constexpr int32_t is_hadamard = 1;

// Ranking takes time that grows with the square of this.
constexpr int64_t longest_sorted_row = 1024;
// Bounds the time that an expression takes to compile.
constexpr int deepest_expression = 12;
// A value with more readers is one for all layers, and would cost each of them a step.
constexpr size_t most_parts = 8;
// Above this, computing a value again for each row that it is broadcast to costs more than a
// launch.
constexpr int64_t most_recomputed_elements = 1 << 17;

bool broadcasts_to(const tensor_view &source, const index4 &extent, int first_axis = 0) {
  for (int axis = first_axis; axis < 4; ++axis)
    if (source.extent[axis] != 1 && source.extent[axis] != extent[axis])
      return false;
  return true;
}

bool can_store_rows(const value_graph &flow, tensor_id node) {
  const tensor_view rows = flow.source(node, 0).view, indices = flow.source(node, 1).view;
  const element_type type = flow[node].view.type;
  return rows.elements() != 0 &&
         broadcasts_to(indices, {rows.extent[1], rows.extent[2], rows.extent[3], 1}) &&
         (is_float(type) || (is_among(cache_formats{}, type) && rows.type == element_type::f32));
}

/// Whether the source is a norm with its weight, of longer rows than the reader's. Such a norm
/// needs a step of its own, and with the weight there the reader may not.
bool is_wider_norm(const value_graph &flow, const use &read) {
  const operand source = flow.source(read);
  const tensor_id norm = flow.is(source.origin, "MUL") ? flow.origin(source.origin, 0) : no_tensor;
  return norm != no_tensor && flow[norm].op->select == select_norm &&
         flow[norm].view.extent[0] > source.view.extent[0];
}

/// Whether the reader's expression would hold that of this source.
bool takes_in(const value_graph &flow, const composites &groups, const use &read) {
  const tensor &reader = flow[read.node];
  const selector select = reader.op->select;
  if (groups.of(read.node).kind != composite::form::none || !is_row_node(flow, groups, read.node) ||
      select == select_get_rows || (select == select_rope && is_wider_norm(flow, read)))
    return false;
  if (select == select_causal_convolution)
    return read.slot == 0 && flow.is(flow.origin(read.node, 0), "CONCAT");
  const bool is_index = read.slot != 0 && (select == select_set_rows || select == select_rope ||
                                           select == select_add_rows);
  const int64_t elements = reader.view.elements();
  const bool is_spread = select != select_set_rows && select != select_concatenation &&
                         elements > most_recomputed_elements &&
                         elements >= 8 * flow.source(read).view.elements() &&
                         flow.source(read).view.extent[0] != 1;
  return !is_index && !is_spread;
}

} // namespace

bool is_row_node(const value_graph &flow, const composites &groups, tensor_id node) {
  const tensor &work = flow[node];
  if (const composite::form kind = groups.of(node).kind; kind != composite::form::none)
    return kind == composite::form::weighted_sum;
  const selector select = work.op->select;
  const auto source = [&](int slot) -> const tensor_view & {
    return flow[work.sources[slot]].view;
  };
  if (work.sources[0] == no_tensor || !is_float(source(0).type))
    return false;
  if (select == select_set_rows)
    return can_store_rows(flow, node);
  if (select == select_sort)
    return work.op->name != "ARGMAX" && source(0).extent[0] > 1 &&
           source(0).extent[0] <= longest_sorted_row && work.view.extent[0] > 1;
  if (!is_float(work.view.type))
    return false;
  if (select == select_elementwise)
    return work.sources[1] == no_tensor || broadcasts_to(source(1), work.view.extent);
  if (select == select_repeat)
    return broadcasts_to(source(0), work.view.extent);
  if (select == select_norm || select == select_sum)
    return source(0).extent[0] > 1;
  if (select == select_soft_max)
    return source(0).extent[0] > 1 && work.sources[1] == no_tensor && work.sources[2] == no_tensor;
  if (select == select_causal_convolution)
    return source(0).type == element_type::f32 && source(1).type == element_type::f32 &&
           source(1).extent[0] <= 1024 && work.view.extent[0] > 1;
  if (select == select_matmul)
    return work.parameters.integer(hint_parameter) == is_hadamard &&
           work.view.extent == source(1).extent && work.view.extent[0] > 1 &&
           std::has_single_bit(static_cast<uint64_t>(work.view.extent[0]));
  return select == select_unary || select == select_gated_unit || select == select_copy ||
         select == select_concatenation || select == select_get_rows || select == select_add_rows ||
         (select == select_rope && work.op->name == "ROPE");
}

std::vector<bool> choose_waiting(const value_graph &flow, const composites &groups) {
  struct fate {
    tensor_id root; ///< The node whose expression has it, or itself if there are several.
    int horizon;    ///< The last position at which it may be computed.
    int depth;
  };
  std::vector<fate> fates(flow.source_graph().tensors.size());
  std::vector<bool> waits(fates.size());
  for (auto next = flow.order().rbegin(); next != flow.order().rend(); ++next) {
    const tensor_id node = *next, last = groups.last_of(node);
    fates[node] = last != node ? fates[last] : fate{node, flow.position(node), 0};
    const tensor &work = flow[node];
    if (last != node || flow.is_resident(node) || work.view.type != element_type::f32 ||
        flow.readers(node).empty() || !is_row_node(flow, groups, node) ||
        ends_expression(flow, groups, node))
      continue;

    fate shared = fates[flow.readers(node)[0].node];
    bool has_one_root = true, is_only_taken_in = true, is_wanted_whole = false;
    int64_t elements_read = 0;
    for (const use &read : flow.readers(node)) {
      const fate &theirs = fates[read.node];
      const bool is_taken_in = takes_in(flow, groups, read);
      const int64_t elements = flow[flow[read.node].sources[read.slot]].view.elements();
      has_one_root &= is_taken_in && theirs.root == shared.root;
      is_only_taken_in &= is_taken_in;
      is_wanted_whole |= !is_taken_in && elements >= work.view.elements();
      elements_read += elements;
      shared = {shared.root, std::max(shared.horizon, theirs.horizon),
                std::max(shared.depth, theirs.depth)};
    }
    const bool is_read_in_parts = elements_read <= work.view.elements() && !is_wanted_whole &&
                                  flow.readers(node).size() <= most_parts &&
                                  (is_only_taken_in || flow.readers(node).size() > 1);
    // The matmul's epilogue does it for nothing, where each part would need an operand more.
    if (flow.readers(node).size() > 1 && is_read_in_parts && flow.is(node, "ADD") &&
        flow.private_origin(node, 0, "MUL_MAT") != no_tensor)
      continue;
    const bool only_moves =
        work.op->select == select_concatenation && work.parameters.integer(0) == 0;
    if (shared.depth >= deepest_expression ||
        !(has_one_root || is_read_in_parts || (only_moves && is_only_taken_in)))
      continue;

    // What it reads from resident memory must still be there. The root itself may overwrite it.
    const std::vector<tensor_id> &members = groups.of(node).nodes;
    const tensor_id first = members.empty() ? node : members[0];
    bool can_wait = true;
    for (int slot = 0; slot < max_sources; ++slot)
      if (const operand from = flow.source(first, slot); from.exists() && from.origin == no_tensor)
        can_wait &= flow.next_write(bytes_of(from.view), flow.position(node)) >= shared.horizon;
    waits[node] = can_wait;
    if (can_wait)
      fates[node] = {has_one_root ? shared.root : node, shared.horizon, shared.depth + 1};
  }
  return waits;
}

} // namespace tandem::ggml
