// Chooses the kernels of attention and of scans.
#include "kernels/scan/chunked_scan.hpp"
#include "plan/lower.hpp"
#include "plan/operation.hpp"

namespace tandem::ggml {
namespace {

// A larger one would magnify what small keys and queries lose as f16.
constexpr float largest_tuned_scale = 16;

bool has_float4s(const tensor_view &view) {
  return view.type == element_type::f32 && tuned::heads_of(view).has_float4s() &&
         view.stride[3] % 16 == 0;
}

tensor_view in_float4s(lowering &state, const tensor_view &view) {
  return has_float4s(view) ? view : state.copy_of(view, element_type::f32);
}

/// The op, with its operands stored and its result in a block.
generic_attention attention_of(lowering &state, tensor_id node) {
  const value_graph &flow = state.flow;
  const std::vector<tensor_id> &members = state.groups.of(node).nodes;
  const auto stored = [&](int slot) { return state.stored(flow.source(node, slot)); };
  generic_attention op;
  if (members.empty()) {
    const op_parameters &given = flow[node].parameters;
    op = {stored(0),     stored(1),     stored(2),
          stored(3),     stored(4),     {},
          given.real(0), given.real(2), alibi(given.real(1), flow.source(node, 0).view.extent[2]),
          stored(5)};
  } else {
    const attention_form form(flow, members);
    op = {state.stored(form.queries),
          state.stored(form.keys),
          state.stored(form.values),
          state.stored(form.mask),
          state.stored(form.sinks),
          {},
          form.scale,
          form.soft_cap,
          alibi(form.max_bias, form.queries.view.extent[2])};
    if (form.is_spelt_out)
      op.values = with_axes(op.values, {1, 0, 2, 3});
  }
  const index4 &asked = op.queries.extent;
  op.output =
      state.allocate(element_type::f32, {op.values.extent[0], asked[2], asked[1], asked[3]});
  return op;
}

bool add_unmasked(lowering &state, generic_attention op, const std::vector<tensor_id> &nodes) {
  const index4 &queries = op.queries.extent, &keys = op.keys.extent;
  if (op.mask.data || op.sinks.data || op.soft_cap != 0 || op.keys.type != element_type::f32 ||
      !is_float(op.values.type) || op.values.extent != keys || keys[3] != queries[3] ||
      keys[1] == 0 || !tuned::attends(keys[0], state.limits.device) ||
      std::max(queries[1], keys[1]) * queries[2] > tuned::max_count)
    return false;
  const int64_t sequences = queries[3];
  const std::array operands{&op.queries, &op.keys, &op.values, &op.output};
  for (tensor_view *each : operands) {
    *each = in_float4s(state, *each);
    each->extent[3] = 1;
  }
  for (int64_t sequence = 0; sequence < sequences; ++sequence) {
    state.add(tuned::unmasked_attention{op}, nodes);
    for (tensor_view *each : operands)
      each->data += each->stride[3];
  }
  return true;
}

/// All layers share one conversion.
tensor_view as_f16_mask(lowering &state, const operand &source, const tensor_view &mask) {
  constexpr int64_t multiple = tuned::mask_row_multiple;
  if (mask.type == element_type::f16 && has_packed_rows(mask) && mask.extent[0] % multiple == 0 &&
      tuned::is_aligned(mask.data) && (mask.stride[1] | mask.stride[2] | mask.stride[3]) % 16 == 0)
    return mask;
  tensor_view &converted = state.copies[state.key_of(source, -1)];
  if (!converted.data) {
    index4 padded = mask.extent;
    padded[0] = tuned::divide_up(padded[0], multiple) * multiple;
    converted = state.allocate(element_type::f16, padded);
    converted.extent = mask.extent;
    state.copy(mask, converted);
  }
  return converted;
}

/// All layers share these too.
const tuned::key_range *visible_keys_of(lowering &state, const operand &source,
                                        const tensor_view &mask) {
  tensor_view &ranges = state.copies[state.key_of(source, -2)];
  if (!ranges.data) {
    ranges = state.allocate(element_type::i32, {2, mask.rows(), 1, 1});
    state.add(tuned::visible_keys{mask, data_as<tuned::key_range>(ranges)});
  }
  return data_as<tuned::key_range>(ranges);
}

bool add_tuned(lowering &state, const generic_attention &op, const operand &mask,
               const std::vector<tensor_id> &nodes) {
  tuned::attention work{.op = op, .has_single_rows = !state.limits.has_tensor_cores()};
  work.op.queries = laid_out(element_type::f32, op.queries.extent, natural_order);
  if (!serves(work, state.limits.device))
    return false;
  work.op.queries = in_float4s(state, op.queries);
  if (mask.exists() && !work.has_single_rows)
    work.f16_mask = as_f16_mask(state, mask, op.mask);
  if (uses_visible_keys(work, state.limits.device))
    work.visible = visible_keys_of(state, mask, work.f16_mask);
  state.add(work, nodes);
  return true;
}

void add_generic_attention(lowering &state, generic_attention op,
                           const std::vector<tensor_id> &nodes) {
  for (tensor_view *each : {&op.keys, &op.values})
    if (!has_packed_rows(*each))
      *each = state.copy_of(*each, each->type);
  op_parameters parameters;
  parameters.words = {std::bit_cast<int32_t>(op.scale),
                      std::bit_cast<int32_t>(op.slopes.max_bias()),
                      std::bit_cast<int32_t>(op.soft_cap)};
  state.add(generic_task{operation_named("FLASH_ATTN_EXT"),
                         parameters,
                         {op.queries, op.keys, op.values, op.mask, op.sinks, op.cache_rows},
                         op.output},
            nodes);
}

} // namespace

bool lower_attention(lowering &state, tensor_id node) {
  const std::vector<tensor_id> &members = state.groups.of(node).nodes;
  const std::vector<tensor_id> nodes = members.empty() ? std::vector{node} : members;
  if (state.flow[node].view.type != element_type::f32)
    return false;
  const generic_attention op = attention_of(state, node);
  const operand mask =
      members.empty() ? state.flow.source(node, 3) : attention_form(state.flow, members).mask;
  if (!state.limits.fuses() || std::abs(op.scale) > largest_tuned_scale ||
      !((state.limits.has_tensor_cores() && add_unmasked(state, op, nodes)) ||
        add_tuned(state, op, mask, nodes)))
    add_generic_attention(state, op, nodes);
  state.complete(node,
                 {state.flow.is(node, "MUL_MAT") ? with_axes(op.output, {0, 2, 1, 3}) : op.output});
  return true;
}

bool lower_scan(lowering &state, tensor_id node) {
  const tensor &work = state.flow[node];
  std::array<tensor_view, max_sources> sources;
  const tensor_view whole = state.allocate(element_type::f32, work.view.extent);
  ggml::node wanted{work.op, work.parameters, whole};
  for (int slot = 0; slot < max_sources; ++slot) {
    if (const operand source = state.flow.source(node, slot); source.exists()) {
      // The kernel takes the rows of the tokens with any strides, but some operands are reshaped.
      const bool is_reshaped =
          state.flow.is(node, "RWKV_WKV7") || (slot == 5 && state.flow.is(node, "GATED_DELTA_NET"));
      sources[slot] = state.stored(source);
      if (!has_packed_rows(sources[slot]) || is_reshaped)
        sources[slot] = state.in_host_layout(source);
      wanted.sources[slot] = &sources[slot];
    }
  }
  std::vector<kernel> kernels;
  if (select_kernels(wanted, kernels))
    return false;
  tuned::register_scan made{std::get<scan>(kernels.at(0))};
  made.is_chunked =
      state.limits.has_tensor_cores() && tuned::suits_chunks(made.op, state.limits.device);
  if (!serves(made, state.limits.device))
    return false;

  // With a block of their own, the states can go straight to where the host copies them.
  const int64_t results = made.op.output.elements(), all = whole.elements();
  location result{whole, all};
  const std::vector<location::piece> read = pieces_read(state.flow, node, all);
  if (made.op.snapshots == 1 && read.size() == 2 && read[0].end <= results &&
      read[1].first >= results) {
    made.op.output.data = state.tasks.allocate(4 * results);
    made.op.last_states.data = state.tasks.allocate(4 * (all - results));
    result.pieces = {{0, results, whole}, {results, all, whole}};
    result.pieces[0].view.data = made.op.output.data;
    result.pieces[1].view.data = made.op.last_states.data - 4 * results;
    result.view.data = nullptr;
  }
  state.add(made, {node});
  state.complete(node, std::move(result));
  return true;
}

} // namespace tandem::ggml
