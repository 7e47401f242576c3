#include "plan/lower.hpp"

#include "plan/generic/selectors.hpp"

namespace tandem::ggml {
namespace {

std::optional<tensor_view> view_through(const tensor_view &whole, const window_view &window) {
  const std::optional<window_view> found = compose(window, whole.extent, whole.stride).result;
  if (!found)
    return std::nullopt;
  tensor_view part = restrided(advanced(whole, found->offset), found->extent, found->stride);
  // The strides of axes with one element mean something to some kernels.
  for (int axis = 0; axis < 4; ++axis)
    if (part.extent[axis] == 1)
      part.stride[axis] =
          axis == 0 ? block_of(part.type).bytes : part.stride[axis - 1] * part.extent[axis - 1];
  return part;
}

bool have_same_strides(const tensor_view &one, const tensor_view &other) {
  for (int axis = 0; axis < 4; ++axis)
    if (one.extent[axis] != 1 && one.stride[axis] != other.stride[axis])
      return false;
  return true;
}

bool pads_nothing(const value_graph &flow, tensor_id node) {
  return flow.is(node, "PAD") && flow.source(node, 0).view.extent == flow[node].view.extent &&
         std::ranges::count(std::span(flow[node].parameters.words).first(8), 0) == 8;
}

} // namespace

const tensor_view &location::around(int64_t place) const {
  for (const piece &each : pieces)
    if (place % row_length < each.end)
      return each.view;
  return view;
}

lowering::lowering(const value_graph &flow, const composites &groups, const plan_limits &limits,
                   plan &made)
    : flow(flow), groups(groups), limits(limits), tasks(flow.order().size()), m_plan(made),
      m_locations(flow.source_graph().tensors.size()),
      m_waits(limits.fuses() ? choose_waiting(flow, groups)
                             : std::vector<bool>(m_locations.size())) {}

void lowering::run() {
  for (const tensor_id node : flow.order()) {
    m_current = node;
    if (flow[node].is_weight)
      m_plan.plain_weights.push_back(bytes_of(flow[node].view));
    if (groups.last_of(node) == node && !m_locations[node].is_stored())
      lower(node);
  }
}

void lowering::lower(tensor_id node) {
  const composite::form kind = groups.of(node).kind;
  if (kind == composite::form::convolution && lower_convolution(*this, node))
    return;
  if (kind == composite::form::attention && lower_attention(*this, node))
    return;
  if (kind == composite::form::best_groups) {
    lower_best_groups(*this, node);
    return;
  }
  if (limits.fuses() && is_row_node(flow, groups, node)) {
    m_locations[node].view =
        laid_out(flow[node].view.type, flow[node].view.extent, wished_order(node));
    if (!rename(node) && !m_waits[node])
      store(node);
    return;
  }
  if (limits.fuses() && pads_nothing(flow, node) && rename(node))
    return;
  const selector select = flow[node].op->select;
  const bool is_matmul = select == select_matmul || select == select_routed_matmul;
  const bool is_scan =
      select == select_delta_rule || select == select_state_space || flow.is(node, "RWKV_WKV7");
  const bool is_lowered =
      is_matmul
          ? limits.kernels != kernel_set::general && lower_matmul(*this, node)
          : limits.fuses() && ((select == select_attention && lower_attention(*this, node)) ||
                               (is_scan && lower_scan(*this, node)) ||
                               (select == select_group_norm && lower_group_norm(*this, node)));
  if (!is_lowered)
    add_generic(node);
}

// A copy or a repetition of stored elements only needs other strides.
bool lowering::rename(tensor_id node) {
  const tensor &work = flow[node];
  const bool repeats = work.op->select == select_repeat;
  const operand source = flow.source(node, 0);
  // A table of one row leaves no choice.
  const bool copies = work.op->select == select_copy || pads_nothing(flow, node) ||
                      (work.op->select == select_get_rows && source.view.extent[1] == 1 &&
                       source.view.extent == work.view.extent);
  if ((!copies && !repeats) || flow.is_resident(node) || source.view.type != work.view.type)
    return false;
  if (source.origin == no_tensor
          ? flow.next_write(bytes_of(source.view), flow.position(node)) != value_graph::never
          : m_waits[node] && !m_locations[source.origin].is_stored())
    return false;
  tensor_view from = stored(source);
  for (int axis = 0; repeats && axis < 4; ++axis) {
    if (from.extent[axis] == 1)
      from.stride[axis] = 0;
    from.extent[axis] = work.view.extent[axis];
  }
  const std::optional<tensor_view> renamed = view_through(from, whole_window(work.view.extent));
  if (renamed)
    m_locations[node].view = *renamed;
  return renamed.has_value();
}

// That of the largest source, so that nothing is transposed before a kernel wants it so.
axis_order lowering::wished_order(tensor_id node) const {
  const tensor &work = flow[node];
  const selector select = work.op->select;
  const bool joins = select == select_concatenation;
  if (groups.of(node).kind != composite::form::none ||
      !(joins || select == select_elementwise || select == select_unary || select == select_copy))
    return natural_order;
  const bool takes_second =
      joins && flow.source(node, 1).view.elements() > flow.source(node, 0).view.elements();
  const operand source = flow.source(node, takes_second ? 1 : 0);
  std::optional<tensor_view> from = peek(source);
  if (from && select == select_copy)
    from = view_through(*from, whole_window(work.view.extent));
  return from && (source.origin != no_tensor || joins) ? order_of(*from) : natural_order;
}

std::optional<tensor_view> lowering::peek(const operand &source) const {
  if (source.origin == no_tensor)
    return source.view;
  const window_view window = flow.window_of(source);
  return view_through(m_locations[source.origin].around(window.offset), window);
}

void lowering::store(tensor_id node) {
  const tensor &work = flow[node];
  if (flow.is_resident(node)) {
    if (!store_rows(*this, node, work.view))
      add_generic(node);
    return;
  }
  tensor_view result = m_locations[node].view;
  result.data = tasks.allocate(result.elements() * block_of(result.type).bytes);
  if (store_rows(*this, node, result))
    m_locations[node].view = result;
  else
    add_generic(node);
}

lowering::operand_key lowering::key_of(const operand &source, int variant) const {
  // Between two writes, resident memory holds the same.
  return {source.id,
          source.origin != no_tensor
              ? source.origin
              : flow.next_write(bytes_of(source.view), flow.position(m_current)),
          variant};
}

tensor_view lowering::stored(const operand &source) {
  if (source.origin == no_tensor) {
    if (source.exists() && flow[source.id].is_weight)
      m_plan.plain_weights.push_back(bytes_of(source.view));
    return source.view;
  }
  const location &found = m_locations[source.origin];
  if (!found.is_stored() && source.view.elements() < found.view.elements()) {
    const auto [entry, is_new] = copies.try_emplace(key_of(source, 0));
    if (!is_new && entry->second.data)
      return entry->second;
    const tensor_view part = allocate(source.view.type, source.view.extent);
    if (store_rows(*this, source, part))
      return entry->second = part;
  }
  if (!found.is_stored())
    store(source.origin);
  if (const std::optional<tensor_view> view = peek(source))
    return *view;
  // Pieces are only made where strides can say where their readers' elements are.
  m_locations[source.origin].view = copy_of(found.view, found.view.type);
  return *peek(source);
}

tensor_view lowering::in_host_layout(const operand &source) {
  const tensor_view found = stored(source);
  if (have_same_strides(found, source.view))
    return restrided(found, found.extent, source.view.stride);
  return is_contiguous(found) ? found : copy_of(found, found.type);
}

tensor_view lowering::allocate(element_type type, const index4 &extent, const axis_order &order) {
  tensor_view made = laid_out(type, extent, order);
  made.data = tasks.allocate(made.elements() / block_of(type).elements * block_of(type).bytes);
  return made;
}

void lowering::add(task_work work, std::vector<tensor_id> nodes) {
  if (nodes.empty())
    nodes = {m_current};
  tasks.add({std::move(work), std::move(nodes), flow.position(m_current)});
}

void lowering::copy(const tensor_view &from, const tensor_view &to) {
  if (limits.fuses() && is_float(from.type) && is_float(to.type) &&
      store_rows(*this, operand{.view = from}, to))
    return;
  const axis_order order = block_of(from.type).elements == 1 ? order_of(to) : natural_order;
  add(generic_task{operation_named("CONT"), {}, {with_axes(from, order)}, with_axes(to, order)});
}

tensor_view lowering::copy_of(const tensor_view &from, element_type type, const axis_order &order) {
  const tensor_view made = allocate(type, from.extent, order);
  copy(from, made);
  return made;
}

void lowering::complete(tensor_id node, location result) {
  if (flow.is_resident(node))
    copy(result.view, flow[node].view);
  m_locations[node] = std::move(result);
}

void lowering::add_generic(tensor_id node) {
  // The nodes of a composite that no tuned kernel takes are computed one by one.
  const std::vector<tensor_id> &members = groups.of(node).nodes;
  for (const tensor_id each : members.empty() ? std::vector{node} : members) {
    const tensor &work = flow[each];
    generic_task made{work.op, work.parameters, {}, work.view};
    for (int slot = 0; slot < max_sources; ++slot) {
      const operand source = flow.source(each, slot);
      if (source.exists()) {
        made.sources.resize(slot);
        made.sources.push_back(in_host_layout(source));
      }
    }
    if (!flow.is_resident(each))
      made.output.data = tasks.allocate(work.view.elements() * work.view.stride[0]);
    m_locations[each].view = made.output;
    add(std::move(made), {each});
  }
}

} // namespace tandem::ggml
