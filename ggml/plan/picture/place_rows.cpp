#include "plan/picture/placements.hpp"

#include <numbers>

namespace tandem::ggml::picture {
namespace {

// With fewer, a general kernel keeps more of the device busy than a row pass.
constexpr int64_t fewest_rows = 8;

/// What a pointwise node does to a matrix.
struct term {
  enum class kind : uint8_t {
    scale,
    add_vector,
    multiply_vector,
    activate,
    add_matrix,
    multiply_matrix
  };

  kind does;
  float number = 0; ///< The scale, or what is added to a vector of factors.
  dense::activation function = {};
  dense::float_matrix operand = {};
};
using enum term::kind;

bool append(dense::column_terms &terms, const term &next) {
  const bool has_tail = terms.factor || terms.offset;
  if (next.does == scale && !has_tail && !terms.bias) {
    terms.scale *= next.number;
  } else if (next.does == add_vector && !terms.offset) {
    (has_tail || terms.bias ? terms.offset : terms.bias) = next.operand.data;
  } else if (next.does == multiply_vector && !has_tail) {
    terms.factor = next.operand.data;
    terms.factor_base = next.number;
  } else {
    return false;
  }
  return true;
}

bool append(dense::row_pass &pass, const term &next) {
  if (pass.partner.data)
    return false;
  if (next.does == add_matrix || next.does == multiply_matrix) {
    pass.partner = next.operand;
    pass.multiplies_by_partner = next.does == multiply_matrix;
    return true;
  }
  if (pass.function.exists())
    return false;
  pass.function = next.function;
  return next.does == activate || append(pass.terms, next);
}

bool append(dense::product &work, const term &next) {
  if (work.residual.data)
    return false;
  if (next.does == add_matrix)
    work.residual = next.operand;
  return next.does == add_matrix || append(work.terms, next);
}

bool append(tuned::projection &work, const term &next) {
  if (next.does != add_vector || work.products[0].bias)
    return false;
  work.products[0].bias = next.operand.data;
  return true;
}

std::optional<term> unary_term(const tensor &node) {
  constexpr float gelu_slope = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  switch (node.op->function) {
  case unary_function::affine:
    return node.parameters.real(1) == 0 ? std::optional(term{scale, node.parameters.real(0)})
                                        : std::nullopt;
  case unary_function::silu:
    return term{activate, 0, {1, 0}};
  case unary_function::gelu:
    return term{activate, 0, {gelu_slope, gelu_slope * 0.044715F}};
  case unary_function::gelu_quick:
    return term{activate, 0, {1.702F, 0}};
  default:
    return std::nullopt;
  }
}

std::optional<term> binary_term(const tensor &node, const tensor_view &other,
                                const axis_order &order) {
  const bool adds = node.op->combine == binary_function::add;
  const std::optional<dense::float_matrix> operand = quads_of(other, order);
  if (!operand || (!adds && node.op->combine != binary_function::multiply))
    return std::nullopt;
  if (operand->rows == 1 && operand->columns == node.view.extent[order[0]])
    return term{adds ? add_vector : multiply_vector, 0, {}, *operand};
  if (other.extent == node.view.extent)
    return term{adds ? add_matrix : multiply_matrix, 0, {}, *operand};
  return std::nullopt;
}

/// The ADD that makes x * factors into x + x * factors, or `no_tensor`.
tensor_id modulation_of(const workspace &space, tensor_id node, int slot) {
  const tensor_id sum = space.values.sole_reader(node);
  if (!space.flow.is(node, "MUL") || !space.flow.is(sum, "ADD") ||
      space.flow[sum].view.type != element_type::f32)
    return no_tensor;
  const std::array addends{space.flow[sum].sources[0], space.flow[sum].sources[1]};
  return std::ranges::is_permutation(addends, std::array{node, space.flow[node].sources[slot]})
             ? sum
             : no_tensor;
}

/// Has a step that computes the source in `slot` compute the node as well.
bool join(workspace &space, tensor_id node, int slot, waiting_step &step, const placed &value,
          int reads) {
  const tensor &work = space.flow[node];
  const axis_order order = order_of(value.view);
  if (value.view.extent != work.view.extent || !quads_of(value.view, order) ||
      !step.writes(value.view, order))
    return false;
  const bool is_binary = work.op->combine != binary_function::none;
  const placed other = is_binary ? space.locate(work.sources[1 - slot]) : placed{};
  std::optional<term> next = is_binary ? binary_term(work, other.view, order) : unary_term(work);
  if (!next || other.block == value.block)
    return false;

  std::vector nodes{node};
  if (const tensor_id sum = modulation_of(space, node, slot);
      sum != no_tensor && next->does == multiply_vector) {
    next->number = 1;
    nodes.push_back(sum);
  }
  const auto append_next = [&](auto &described) {
    if constexpr (requires { append(described, *next); })
      return append(described, *next);
    else
      return false;
  };
  if (reads > std::ssize(nodes) || !std::visit(append_next, step.work))
    return false;
  step.blocks.push_back(space.stored(other).block);
  step.nodes.insert(step.nodes.end(), nodes.begin(), nodes.end());
  space.complete(nodes, value);
  return true;
}

/// A row pass that only copies so far, and its result.
std::pair<waiting_step, placed> begin_pass(workspace &space, const placed &source,
                                           const axis_order &order) {
  const dense::float_matrix input = *quads_of(source.view, order);
  const placed result = space.allocate(element_type::f32, source.view.extent, order);
  const dense::row_pass pass{
      .input = input, .output = result.view.data, .output_stride = input.columns};
  return {{{pass, {}, {space.stored(source).block}}, *matrix_of(result.view, order)}, result};
}

bool join_waiting_step(workspace &space, tensor_id node, int slot) {
  const tensor_id source = space.flow[node].sources[slot];
  if (source == no_tensor)
    return false;
  // Locating may store things, so it comes before anything is looked at.
  if (const tensor_id other = space.flow[node].sources[1 - slot]; other != no_tensor)
    space.locate(other);
  const placed value = space.locate(source);
  waiting_step *const step = space.waiting_for(value);
  return step && join(space, node, slot, *step, value, space.reads_of(value));
}

bool join_new_pass(workspace &space, tensor_id node) {
  const placed source = space.locate(space.flow[node].sources[0]);
  const axis_order order = order_of(source.view);
  const std::optional<dense::float_matrix> input = quads_of(source.view, order);
  if (!input || input->rows < fewest_rows)
    return false;
  auto [step, result] = begin_pass(space, source, order);
  if (!join(space, node, 0, step, result, 1))
    return false;
  space.defer(result, std::move(step));
  return true;
}

} // namespace

void place_pointwise(workspace &space, tensor_id node) {
  const tensor &work = space.flow[node];
  if (space.limits.uses_tuned_kernels && work.view.type == element_type::f32 &&
      (join_waiting_step(space, node, 0) || join_waiting_step(space, node, 1) ||
       join_new_pass(space, node)))
    return;

  std::vector<placed> sources;
  for (const tensor_id source : work.sources)
    if (source != no_tensor)
      sources.push_back(space.stored(space.locate(source)));
  const axis_order order = order_of(sources[0].view);
  const placed result = space.allocate(work.view.type, work.view.extent, order);
  for (placed &source : sources)
    source.view = with_axes(source.view, order);
  add_general(space, work.op, work.parameters, sources,
              {with_axes(result.view, order), result.block}, {node});
  space.complete({node}, result);
}

bool place_norm(workspace &space, tensor_id node) {
  const tensor &work = space.flow[node];
  const bool has_groups = space.flow.is(node, "GROUP_NORM");
  const axis_order order = has_groups ? channels_first : natural_order;
  const int64_t columns = work.view.extent[order[0]];
  if (!space.limits.uses_tuned_kernels ||
      !quads_of(laid_out(work.view.type, work.view.extent, order), order) ||
      (has_groups && work.view.extent[3] != 1))
    return false;
  placed source = space.locate(work.sources[0]);
  if (!quads_of(source.view, order))
    source = space.copy_of(source, element_type::f32, order);

  auto [step, result] = begin_pass(space, source, order);
  auto &pass = std::get<dense::row_pass>(step.work);
  pass.epsilon = work.parameters.real(has_groups ? 1 : 0);
  if (has_groups) {
    pass.norm = dense::normalisation::groups;
    pass.group_columns = tuned::divide_up<int64_t>(columns, work.parameters.integer(0));
  } else {
    pass.norm = space.flow.is(node, "NORM") ? dense::normalisation::standard_score
                                            : dense::normalisation::root_mean_square;
  }
  step.nodes = {node};
  space.defer(result, std::move(step));
  space.complete({node}, result);
  return true;
}

bool place_contiguous(workspace &space, tensor_id node) {
  const tensor &work = space.flow[node];
  if (!is_float(work.view.type) || space.flow.source_view(node, 0).type != work.view.type)
    return false;
  const placed source = space.locate(work.sources[0]);
  const std::optional<tensor_view> renamed = part_of(source.view, work.view, 0);
  if (renamed)
    space.complete({node}, {*renamed, source.block});
  return renamed.has_value();
}

bool place_concatenation(workspace &space, tensor_id node) {
  const tensor &work = space.flow[node];
  if (!is_float(work.view.type))
    return false;
  const int axis = work.parameters.integer(0);
  const std::array parts{space.locate(work.sources[0]), space.locate(work.sources[1])};
  const placed &larger = parts[parts[0].view.elements() < parts[1].view.elements() ? 1 : 0];
  const placed result = space.allocate(work.view.type, work.view.extent, order_of(larger.view));
  placed rest = result;
  for (const placed &part : parts) {
    rest.view.extent = part.view.extent;
    if (part.view.elements() != 0)
      space.copy(part, rest);
    rest.view.data += part.view.extent[axis] * rest.view.stride[axis];
  }
  space.complete({node}, result);
  return true;
}

} // namespace tandem::ggml::picture
