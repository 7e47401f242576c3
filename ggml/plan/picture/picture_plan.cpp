#include "plan/picture/picture_plan.hpp"

#include "plan/picture/placements.hpp"
#include "plan/selectors.hpp"

#include <stdexcept>

namespace tandem::ggml::picture {
namespace {

bool works_on_pictures(const graph &work) {
  const auto marks = [](const tensor &each) {
    return each.op && is_picture_op(each.op->name, each.parameters);
  };
  const auto is_refused = [&](tensor_id id) {
    std::vector<kernel> unused;
    return select_kernels(node_of(work, id), unused) != nullptr;
  };
  return std::ranges::any_of(work.tensors, marks) && std::ranges::none_of(work.nodes, is_refused);
}

void place_general(workspace &space, tensor_id node) {
  const tensor &work = space.flow[node];
  const placed result = space.allocate(work.view.type, work.view.extent);
  std::array<placed, max_sources> sources;
  for (int slot = 0; slot < max_sources; ++slot)
    if (const tensor_id source = work.sources[slot]; source != no_tensor)
      sources[slot] = source == node ? result : space.in_host_layout(source);
  add_general(space, work.op, work.parameters, sources, result, {node});
  space.complete({node}, result);
}

void place_single(workspace &space, tensor_id node) {
  const dataflow &flow = space.flow;
  const selector select = flow[node].op->select;
  if (select == select_elementwise || select == select_unary) {
    place_pointwise(space, node);
    return;
  }
  const bool is_norm =
      flow.is(node, "NORM") || flow.is(node, "RMS_NORM") || flow.is(node, "GROUP_NORM");
  const bool is_placed = (is_norm && place_norm(space, node)) ||
                         (flow.is(node, "MUL_MAT") && place_product(space, node)) ||
                         (flow.is(node, "CONT") && place_contiguous(space, node)) ||
                         (flow.is(node, "CONCAT") && place_concatenation(space, node));
  if (!is_placed)
    place_general(space, node);
}

// The host may have put a result where an input was, so nothing reads its memory after these begin.
void deliver_results(workspace &space) {
  std::vector<std::pair<tensor_id, placed>> results;
  for (const tensor_id node : space.flow.order()) {
    if (!space.values.is_kept(node))
      continue;
    space.begin(node);
    const placed value = space.stored(space.locate(node));
    results.emplace_back(node, value.block == host_memory
                                   ? space.copy_of(value, value.view.type, natural_order)
                                   : value);
  }
  for (const auto &[node, value] : results) {
    space.begin(node);
    space.copy(value, {space.flow[node].view});
  }
}

void place_graph(workspace &space) {
  struct group {
    std::vector<tensor_id> nodes;
    void (*place)(workspace &, const std::vector<tensor_id> &) = nullptr;
  };
  // A group is placed with its last node, when all its operands are there.
  std::vector<group> groups(space.flow.source_graph().tensors.size());
  std::vector<bool> is_grouped(groups.size());
  for (const tensor_id last : space.flow.order()) {
    group found{match_attention(space, last), place_attention};
    if (found.nodes.empty())
      found = {match_convolution(space, last), place_convolution};
    if (std::ranges::any_of(found.nodes, [&](tensor_id node) { return is_grouped[node]; }))
      continue;
    for (const tensor_id node : found.nodes)
      is_grouped[node] = true;
    groups[last] = std::move(found);
  }
  for (const tensor_id node : space.flow.order()) {
    space.begin(node);
    if (!groups[node].nodes.empty())
      groups[node].place(space, groups[node].nodes);
    else if (!is_grouped[node] && !space.is_complete(node))
      place_single(space, node);
  }
  deliver_results(space);
}

} // namespace

void add_general(workspace &space, const operation *op, const op_parameters &parameters,
                 std::span<const placed> sources, const placed &output,
                 const std::vector<tensor_id> &nodes) {
  std::vector blocks{output.block};
  node wanted{op, parameters, output.view};
  for (size_t slot = 0; slot < sources.size(); ++slot) {
    if (sources[slot].view.extent != index4{})
      wanted.sources[slot] = &sources[slot].view;
    blocks.push_back(sources[slot].block);
  }
  wanted.lender = [&](int64_t bytes) {
    const placed lent = space.allocate(element_type::i8, {bytes, 1, 1, 1});
    blocks.push_back(lent.block);
    return lent.view.data;
  };
  std::vector<kernel> kernels;
  if (const refusal reason = select_kernels(wanted, kernels))
    throw std::logic_error("cannot compute " + std::string(op->name) +
                           " in scratch memory: " + reason);
  for (const kernel &each : kernels)
    space.add({each, nodes, blocks});
}

bool is_picture_op(std::string_view name, const op_parameters &parameters) {
  const bool unfolds_pictures = name == "IM2COL" && parameters.integer(6) == 1;
  return unfolds_pictures || name == "CONV_2D" || name == "GROUP_NORM" ||
         name == "TIMESTEP_EMBEDDING";
}

std::optional<plan> make_plan(graph &work, const plan_limits &limits) {
  if (!works_on_pictures(work))
    return std::nullopt;
  const dataflow flow(work);
  const versions values(flow);
  if (!values.is_functional())
    return std::nullopt;
  workspace trial(flow, values, limits, {});
  place_graph(trial);
  const std::vector<int64_t> offsets = trial.pack_blocks();
  workspace space(flow, values, limits, offsets);
  place_graph(space);
  return std::move(space).finish();
}

std::vector<bool> tensors_in_place(graph &work) {
  std::vector<bool> in_place(work.tensors.size(), true);
  if (!works_on_pictures(work))
    return in_place;
  const dataflow flow(work);
  if (versions(flow).is_functional())
    for (size_t id = 0; id < in_place.size(); ++id)
      in_place[id] = !flow.is_private(work.tensors[id].owner);
  return in_place;
}

} // namespace tandem::ggml::picture
