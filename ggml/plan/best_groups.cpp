// Finds where a host spells out a router's choice among groups of experts.
#include "plan/lower.hpp"

namespace tandem::ggml {
namespace {

/// The ARGSORT, descending, of whose rows the source has the first `count` elements.
tensor_id ranking_of(const value_graph &flow, tensor_id node, int slot, int64_t count) {
  const operand places = flow.source(node, slot);
  if (!flow.is(places.origin, "ARGSORT") || flow[places.origin].parameters.integer(0) == 0)
    return no_tensor;
  window_view firsts = whole_window(flow[places.origin].view.extent);
  firsts.extent[0] = count;
  firsts.stride[0] = count == 1 ? 0 : 1;
  return flow.window_of(places) == firsts ? places.origin : no_tensor;
}

/// Whether the first source is all of that of the `other` node, in this shape.
bool shares_source(const value_graph &flow, tensor_id node, tensor_id other, const index4 &extent) {
  const operand own = flow.source(node, 0), theirs = flow.source(other, 0);
  return own.origin == theirs.origin && own.view.extent == extent &&
         own.view.data == theirs.view.data && own.view.type == element_type::f32 &&
         is_contiguous(own.view);
}

} // namespace

std::vector<tensor_id> match_best_groups(const value_graph &flow, tensor_id scatter) {
  const tensor_view &result = flow[scatter].view;
  const auto [size, groups, tokens, stacks] = result.extent;
  const tensor_id fill = flow[scatter].sources[2];
  const tensor_id gather = flow.private_origin(scatter, 0, "GET_ROWS");
  if (!flow.is(fill, "FILL") || flow.position(fill) < 0 || flow[fill].uses != 1 ||
      flow[fill].owner != fill || gather == no_tensor || result.type != element_type::f32 ||
      stacks != 1 || size < 2 || groups > tuned::best_groups::max_groups ||
      flow.source(scatter, 0).view.extent != flow[gather].view.extent)
    return {};
  const int64_t kept = flow[gather].view.extent[1];
  const tensor_id outer = ranking_of(flow, gather, 1, kept);
  if (outer == no_tensor || ranking_of(flow, scatter, 1, kept) != outer ||
      flow.readers(outer).size() != 2 || flow[outer].view.extent != index4{groups, tokens, 1, 1})
    return {};
  const tensor_id sum = flow.private_origin(outer, 0, "SUM_ROWS");
  const tensor_id pick = sum == no_tensor ? no_tensor : flow.private_origin(sum, 0, "GET_ROWS");
  const tensor_id inner = pick == no_tensor ? no_tensor : ranking_of(flow, pick, 1, 2);
  if (inner == no_tensor || flow.readers(inner).size() != 1 ||
      flow.source(sum, 0).view.extent[0] != 2 || flow.origin(gather, 0) == no_tensor ||
      !shares_source(flow, gather, inner, result.extent) ||
      !shares_source(flow, inner, gather, result.extent) ||
      !shares_source(flow, pick, gather, {1, size, groups, tokens}))
    return {};
  return {inner, pick, sum, outer, gather, fill, scatter};
}

void lower_best_groups(lowering &state, tensor_id scatter) {
  const value_graph &flow = state.flow;
  const std::vector<tensor_id> &nodes = state.groups.of(scatter).nodes;
  const tensor_id gather = flow.origin(scatter, 0);
  state.add(tuned::best_groups{state.in_host_layout(flow.source(gather, 0)), flow[scatter].view,
                               static_cast<uint32_t>(flow[gather].view.extent[1]),
                               flow[flow[scatter].sources[2]].parameters.real(0)},
            nodes);
}

} // namespace tandem::ggml
