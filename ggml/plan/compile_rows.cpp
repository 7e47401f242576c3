// Finds rows for a value's expression, and adds its task.
#include "plan/generic/selectors.hpp"
#include "plan/row_compiler.hpp"
#include "program/assemble.hpp"

namespace tandem::ggml {
namespace {

constexpr int most_cuts = 2;

/// Axes of one element go last, but for the first if that must stay.
window_view squeezed(const window_view &window, bool keeps_first) {
  window_view made{window.offset};
  int count = 0;
  for (int axis = 0; axis < 4; ++axis) {
    if (window.extent[axis] != 1 || (axis == 0 && keeps_first)) {
      made.extent[count] = window.extent[axis];
      made.stride[count++] = window.stride[axis];
    }
  }
  return made;
}

/// Rows of less than a float4 would leave most of each work-item idle.
window_view with_long_rows(window_view window) {
  if (window.extent[0] < 4 && window.extent[1] > window.extent[0]) {
    std::swap(window.extent[0], window.extent[1]);
    std::swap(window.stride[0], window.stride[1]);
  }
  return window;
}

std::optional<window_view> split(window_view window, const axis_split &wanted) {
  const int axis = wanted.axis;
  if (window.extent[3] != 1 || window.extent[axis] % wanted.inner != 0)
    return std::nullopt;
  std::shift_right(window.extent.begin() + axis, window.extent.end(), 1);
  std::shift_right(window.stride.begin() + axis, window.stride.end(), 1);
  window.extent[axis] = wanted.inner;
  window.extent[axis + 1] /= wanted.inner;
  window.stride[axis] = window.stride[axis + 1];
  window.stride[axis + 1] *= wanted.inner;
  return axis == 0 ? with_long_rows(window) : window;
}

std::pair<window_view, window_view> cut(const window_view &window, const axis_split &wanted) {
  const auto part = [&](int64_t first, int64_t end) {
    window_view made = window;
    made.offset += first * window.stride[wanted.axis];
    made.extent[wanted.axis] = end - first;
    made.stride[wanted.axis] *= end - first == 1 ? 0 : 1;
    return made;
  };
  return {part(0, wanted.inner), part(wanted.inner, window.extent[wanted.axis])};
}

/// Whether the store would change what another work-item, or this one later, is to load.
bool spoils_itself(const row_expression &expression) {
  const access &stored = expression.accesses.back();
  const byte_range written = byte_range::at(stored.data, span_of(stored, expression.extent));
  if (block_at(stored.data) != no_block)
    return false;
  for (const term &each : std::span(expression.terms).first(expression.terms.size() - 1)) {
    for (int i = 0; i < each.access_count(); ++i) {
      const access &read = expression.accesses[each.table + i];
      const bool is_same = each.op == opcode::load && read.data == stored.data &&
                           read.stride == stored.stride && read.type == stored.type &&
                           read.length == stored.length && read.repeats == 1 &&
                           read.index_limit == 0 && stored.index_limit == 0;
      const byte_range bytes = byte_range::at(
          read.data, span_of(read, expression.extent, std::max<int>(each.sum.terms, 1)));
      const byte_range indices = byte_range::at(
          read.indices,
          read.indices ? 4 * expression.rows() * (1 + std::ranges::max(read.index_stride)) : 0);
      if ((!is_same && bytes.overlaps(written)) || indices.overlaps(written))
        return true;
    }
  }
  return false;
}

/// Appends the expressions for a window, which it may cut in two so many times over.
/// `build(compiler, window)` makes the terms, and says whether it could.
template <class Build>
bool compile(lowering &state, window_view window, int cuts, Build build,
             std::vector<row_compiler> &compiled) {
  for (bool may_split = true;;) {
    row_compiler compiler(state, window.extent, may_split);
    const bool is_built = build(compiler, window);
    const std::optional<axis_split> wanted = compiler.wanted_split();
    if (!wanted) {
      row_programs trial;
      if (!is_built || spoils_itself(compiler.expression) ||
          !add_program(compiler.expression, state.limits.for_rows(), trial))
        return false;
      compiled.push_back(std::move(compiler));
      return true;
    }
    if (wanted->cuts_window && cuts != 0) {
      const auto [first, rest] = cut(window, *wanted);
      return compile(state, first, cuts - 1, build, compiled) &&
             compile(state, rest, cuts - 1, build, compiled);
    }
    const std::optional<window_view> finer =
        wanted->cuts_window ? std::nullopt : split(window, *wanted);
    may_split = finer.has_value();
    window = finer.value_or(window);
  }
}

/// Adds no task if one part could overwrite what another reads.
bool add_tasks(lowering &state, std::vector<row_compiler> parts, const tensor_view &destination) {
  if (parts.size() > 1 && block_at(destination.data) == no_block)
    for (const row_compiler &each : parts)
      for (const reference &read : references_of(each.expression))
        if (!read.is_write && read.range().overlaps(bytes_of(destination)))
          return false;
  for (row_compiler &each : parts)
    state.add(std::move(each.expression), std::move(each.nodes));
  return true;
}

/// Whether the node's expression sums or picks along its rows, which must then stay as they are.
bool works_along_rows(const lowering &state, tensor_id node) {
  const selector select = state.flow[node].op->select;
  if (select != select_elementwise && select != select_unary)
    return select == select_sum || select == select_get_rows;
  return std::ranges::any_of(std::array{0, 1}, [&](int slot) {
    const tensor_id origin = state.flow.origin(node, slot);
    return origin != no_tensor && !state.location_of(origin).is_stored() &&
           works_along_rows(state, origin);
  });
}

/// The windows that get a task each. The parts of a concatenation are written apart.
std::vector<window_view> windows_of(const lowering &state, tensor_id node,
                                    const tensor_view &destination) {
  const value_graph &flow = state.flow;
  const tensor &work = flow[node];
  const selector select = work.op->select;
  if (select == select_set_rows)
    return {squeezed(whole_window(flow.source(node, 0).view.extent), true)};
  const bool is_free = select == select_elementwise || select == select_unary ||
                       select == select_copy || select == select_concatenation;
  const axis_order order = is_free ? order_of(destination) : natural_order;
  const window_view whole = whole_window(work.view.extent, order);
  if (select == select_elementwise || select == select_unary) {
    const window_view rows = squeezed(whole, false), longer = with_long_rows(rows);
    return {longer == rows || works_along_rows(state, node) ? rows : longer};
  }
  if (select != select_concatenation)
    return {squeezed(whole, select == select_sum)};

  const int axis = work.parameters.integer(0);
  const auto place = std::ranges::find(order, axis) - order.begin();
  std::vector<window_view> parts;
  window_view part = whole;
  for (const int slot : {0, 1}) {
    part.extent[place] = flow.source(node, slot).view.extent[axis];
    if (part.extent[place] != 0)
      parts.push_back(squeezed(part, false));
    part.offset += part.extent[place] * whole.stride[place];
  }
  return parts;
}

bool try_rows(lowering &state, tensor_id node, const tensor_view &destination) {
  const bool scatters = state.flow[node].op->select == select_set_rows;
  const operand rows = state.flow.source(node, 0);
  std::vector<row_compiler> compiled;
  const auto build = [&](row_compiler &compiler, const window_view &window) {
    const term_id value = scatters ? compiler.operand_term(rows, rows.view, window)
                                   : compiler.node_term(node, window);
    compiler.nodes.push_back(node);
    return compiler.store(value, destination, window, scatters ? node : no_tensor);
  };
  for (const window_view &each : windows_of(state, node, destination))
    if (!compile(state, each, most_cuts, build, compiled))
      return false;
  return add_tasks(state, std::move(compiled), destination);
}

} // namespace

bool store_rows(lowering &state, tensor_id node, const tensor_view &destination) {
  if (try_rows(state, node, destination))
    return true;
  // It may be too long, or overwrite something that its sources read.
  bool has_changed = false;
  for (int slot = 0; slot < max_sources && state.groups.of(node).nodes.empty(); ++slot) {
    if (const tensor_id origin = state.flow.origin(node, slot);
        origin != no_tensor && !state.location_of(origin).is_stored()) {
      state.store(origin);
      has_changed = true;
    }
  }
  return has_changed && try_rows(state, node, destination);
}

bool store_rows(lowering &state, const operand &source, const tensor_view &destination) {
  const window_view whole =
      squeezed(whole_window(destination.extent, order_of(destination)), false);
  const auto build = [&](row_compiler &compiler, const window_view &window) {
    return compiler.store(compiler.operand_term(source, source.view, window), destination, window);
  };
  std::vector<row_compiler> compiled;
  return compile(state, whole, most_cuts, build, compiled) &&
         add_tasks(state, std::move(compiled), destination);
}

} // namespace tandem::ggml
