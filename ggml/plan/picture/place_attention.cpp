#include "plan/picture/placements.hpp"

namespace tandem::ggml::picture {
namespace {

/// The operands of a match. The values of plain attention are transposed.
struct attention_form {
  tensor_id queries = no_tensor, keys = no_tensor, values = no_tensor, mask = no_tensor;
  float scale = 1;
  bool is_plain = true;

  attention_form(const workspace &space, const std::vector<tensor_id> &nodes) {
    const dataflow &flow = space.flow;
    const tensor &last = flow[nodes.back()];
    is_plain = flow.is(nodes.back(), "MUL_MAT");
    if (!is_plain) {
      const auto uncast = [&](int slot) {
        const tensor_id origin = space.values.origin(nodes.back(), slot);
        return std::ranges::count(nodes, origin) != 0 ? flow[origin].sources[0]
                                                      : last.sources[slot];
      };
      queries = last.sources[0];
      keys = uncast(1);
      values = uncast(2);
      scale = last.parameters.real(0);
      return;
    }
    keys = flow[nodes[0]].sources[0];
    queries = flow[nodes[0]].sources[1];
    values = last.sources[0];
    for (const tensor_id node : std::span(nodes).subspan(1, nodes.size() - 2)) {
      if (!flow.is(node, "ADD"))
        scale *= flow[node].parameters.real(0);
      if (flow[node].sources[1] != no_tensor)
        mask = flow[node].sources[1];
    }
  }
};

bool suits_dense_kernels(const workspace &space, const attention_form &form) {
  const index4 &queries = space.flow[form.queries].view.extent,
               &keys = space.flow[form.keys].view.extent;
  const tensor_view values = with_axes(space.flow[form.values].view,
                                       form.is_plain ? axis_order{1, 0, 2, 3} : natural_order);
  return space.limits.uses_tuned_kernels && form.mask == no_tensor && values.extent == keys &&
         keys[3] == queries[3] && dense::attends(keys[0], space.limits.device) &&
         std::max(queries[1], keys[1]) * queries[2] <= dense::max_count;
}

std::vector<tensor_id> match_plain(const workspace &space, tensor_id last) {
  const dataflow &flow = space.flow;
  const tensor_id weights = unshaped_origin(space, last, 1, "SOFT_MAX");
  if (weights == no_tensor || flow[weights].parameters.real(1) != 0 ||
      flow[weights].sources[2] != no_tensor)
    return {};
  std::vector nodes{last, weights};
  const auto take = [&](std::string_view op) {
    const tensor_id earlier = unshaped_origin(space, nodes.back(), 0, op);
    if (earlier != no_tensor)
      nodes.push_back(earlier);
    return earlier != no_tensor;
  };
  // A mask that is added before the soft maximum's own scale would have to be scaled.
  if (flow[weights].sources[1] == no_tensor && flow[weights].parameters.real(0) == 1)
    take("ADD");
  if ((take("SCALE") && flow[nodes.back()].parameters.real(1) != 0) || !take("MUL_MAT"))
    return {};
  std::ranges::reverse(nodes);
  return nodes;
}

std::vector<tensor_id> match_flash(const workspace &space, tensor_id last) {
  const tensor &work = space.flow[last];
  if (work.parameters.real(1) != 0 || work.parameters.real(2) != 0 ||
      work.sources[3] != no_tensor || work.sources[4] != no_tensor)
    return {};
  std::vector<tensor_id> nodes;
  for (const int slot : {1, 2}) {
    const tensor_id cast = unshaped_origin(space, last, slot, "CPY");
    if (cast != no_tensor && is_float(space.flow[cast].view.type) &&
        space.flow.source_view(cast, 0).extent == space.flow[cast].view.extent)
      nodes.push_back(cast);
  }
  nodes.push_back(last);
  return nodes;
}

bool suits_general_kernel(const dataflow &flow, const attention_form &form) {
  const index4 &keys = flow[form.keys].view.extent;
  if (form.mask != no_tensor) {
    const index4 &mask = flow[form.mask].view.extent;
    if (mask[0] != keys[1] || (mask[1] != 1 && mask[1] < flow[form.queries].view.extent[1]))
      return false;
  }
  return form.is_plain &&
         std::max(keys[0], flow[form.values].view.extent[1]) <= streaming_attention::max_head_size;
}

dense::heads heads_of(const tensor_view &view, int64_t sequence) {
  constexpr int64_t bytes = sizeof(float);
  return {{data_as<const float>(advanced(view, sequence * view.stride[3])), view.extent[1],
           view.extent[0], view.stride[1] / bytes, view.stride[0] / bytes},
          view.extent[2],
          view.stride[2] / bytes};
}

placed in_quads(workspace &space, const placed &value) {
  const bool has_quads = value.view.type == element_type::f32 &&
                         heads_of(value.view, 0).has_quads() && value.view.stride[3] % 16 == 0;
  return has_quads ? space.stored(value) : space.copy_of(value, element_type::f32, natural_order);
}

} // namespace

std::vector<tensor_id> match_attention(const workspace &space, tensor_id last) {
  const dataflow &flow = space.flow;
  std::vector<tensor_id> nodes;
  if (flow.is(last, "MUL_MAT"))
    nodes = match_plain(space, last);
  else if (flow.is(last, "FLASH_ATTN_EXT"))
    nodes = match_flash(space, last);
  if (nodes.empty())
    return {};
  const attention_form form(space, nodes);
  for (const tensor_id operand : {form.queries, form.keys, form.values})
    if (!is_float(flow[operand].view.type) || flow[operand].view.elements() == 0)
      return {};
  if (!suits_dense_kernels(space, form) && !suits_general_kernel(flow, form))
    return {};
  return nodes;
}

void place_attention(workspace &space, const std::vector<tensor_id> &nodes) {
  const attention_form form(space, nodes);
  placed queries = space.locate(form.queries), keys = space.locate(form.keys);
  placed values = space.locate(form.values);
  if (form.is_plain)
    values.view = with_axes(values.view, {1, 0, 2, 3});
  const index4 asked = queries.view.extent;
  placed result =
      space.allocate(element_type::f32, {values.view.extent[0], asked[2], asked[1], asked[3]});

  if (suits_dense_kernels(space, form)) {
    for (placed *operand : {&queries, &keys, &values})
      *operand = in_quads(space, *operand);
    for (int64_t sequence = 0; sequence < asked[3]; ++sequence)
      space.add(
          {dense::attention{heads_of(queries.view, sequence), heads_of(keys.view, sequence),
                            heads_of(values.view, sequence),
                            data_as<float>(advanced(result.view, sequence * result.view.stride[3])),
                            form.scale},
           nodes,
           {queries.block, keys.block, values.block, result.block}});
  } else {
    for (placed *operand : {&queries, &keys, &values})
      *operand = has_packed_rows(operand->view)
                     ? space.stored(*operand)
                     : space.copy_of(*operand, operand->view.type, natural_order);
    const placed mask = form.mask == no_tensor ? placed{} : space.stored(space.locate(form.mask));
    space.add({streaming_attention{.queries = queries.view,
                                   .keys = keys.view,
                                   .values = values.view,
                                   .mask = mask.view,
                                   .sinks = {},
                                   .output = result.view,
                                   .scale = form.scale,
                                   .slopes = alibi{0, asked[2]}},
               nodes,
               {queries.block, keys.block, values.block, mask.block, result.block}});
  }
  if (form.is_plain)
    result.view = with_axes(result.view, {0, 2, 1, 3});
  space.complete(nodes, result);
}

} // namespace tandem::ggml::picture
