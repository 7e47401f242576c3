// Matmuls of f16 operands, convolutions and group norms. To their kernels an image is a matrix with
// a row for each pixel, and a column for each channel.
#include "plan/lower.hpp"
#include "plan/operation.hpp"

namespace tandem::ggml {
namespace {

/// A volume has its channels on the last axis.
constexpr axis_order volume_order{3, 0, 1, 2};

float *allocate_scales(lowering &state, int64_t count) {
  return reinterpret_cast<float *>(state.tasks.allocate(4 * count + 16));
}

f16_operand convert(lowering &state, tensor_view value, const axis_order &order,
                    const tuned::padding &padding = {}) {
  if (!matrix_of(value, order))
    value = state.copy_of(value, element_type::f32, order);
  tuned::row_pass pass{.input = *matrix_of(value, order), .writes_f16 = true, .images = padding};
  pass.output_stride = tuned::padded_k(pass.input.columns);
  // The pixels of a window must share a scale.
  if (padding.exists()) {
    pass.norm = tuned::normalisation::half_range;
    pass.image_rows = pass.input.rows / (order == volume_order ? 1 : value.extent[3]);
  }
  const f16_operand made{
      state.allocate(element_type::f16, {pass.output_stride, pass.output_rows(), 1, 1}),
      allocate_scales(state, pass.input.rows / std::max<int64_t>(pass.image_rows, 1))};
  pass.output = made.rows.data;
  pass.scales = made.scales;
  state.add(pass);
  return made;
}

f16_operand shared_conversion(lowering &state, const operand &source, const axis_order &order) {
  const auto [entry, is_new] = state.f16_operands.try_emplace(state.key_of(source, order[0]));
  if (is_new)
    entry->second = convert(state, state.stored(source), order);
  return entry->second;
}

/// Of a matrix with a row of channels and taps for each filter. F16 serves as it is, if it can.
f16_operand weights_of(lowering &state, tensor_view filters, int64_t taps) {
  if (filters.type == element_type::f32 && taps == 1)
    return convert(state, filters, natural_order);
  if (!has_packed_rows(filters) || (!is_float(filters.type) && taps != 1))
    filters = state.copy_of(filters, is_float(filters.type) ? filters.type : element_type::f32);
  const int64_t channels = filters.extent[0] / taps, k = tuned::padded_k(channels);
  const bool is_f16 = filters.type == element_type::f16;
  if (is_f16 && taps == 1 && channels == k && is_contiguous(filters) &&
      tuned::is_aligned(filters.data))
    return {filters};
  const f16_operand made{state.allocate(element_type::f16, {k * taps, filters.extent[1], 1, 1}),
                         is_f16 ? nullptr : allocate_scales(state, filters.extent[1])};
  state.add(tuned::filter_pass{filters, channels, taps, data_as<uint16_t>(made.rows), made.scales});
  return made;
}

/// A whole weight is packed where it lies, if it can be. Others are written out in each run.
f16_operand filters_of(lowering &state, const convolution_form &form) {
  const tensor_view &given = form.filters.view;
  const index4 extent{form.taps() * form.window[2], form.window[3], 1, 1};
  const tensor &owner = state.flow[state.flow[form.filters.id].owner];
  const tuned::weight_matrix matrix{given.data, given.type, extent[1],
                                    extent[0],  nullptr,    form.taps()};
  if (form.taps() == 1 || !owner.may_pack || !is_contiguous(given) ||
      bytes_of(owner.view) != bytes_of(given) || !can_pack_filters(matrix, state.limits.device))
    return weights_of(state, reshaped(state.in_host_layout(form.filters), extent), form.taps());
  state.pack(matrix);
  return {reshaped(given, extent)};
}

/// Fills in the operands, and returns the result: `extent`, with the order's first axis as columns.
tensor_view add_matmul(lowering &state, tuned::f16_matmul work, const f16_operand &input,
                       const f16_operand &weights, index4 extent, const axis_order &order,
                       const std::vector<tensor_id> &nodes) {
  work.input = data_as<const uint16_t>(input.rows);
  work.input_scales = input.scales;
  work.weights = data_as<const uint16_t>(weights.rows);
  work.weight_stride = weights.rows.extent[0];
  work.weight_scales = weights.scales;
  work.k = input.rows.extent[0];
  work.columns = extent[order[0]];
  work.rows = extent[order[1]] * extent[order[2]] * extent[order[3]];
  extent[order[0]] = work.output_stride();
  tensor_view result = state.allocate(element_type::f32, extent, order);
  result.extent[order[0]] = work.columns;
  work.output = data_as<float>(result);
  state.add(work, nodes);
  return result;
}

} // namespace

bool lower_f16_matmul(lowering &state, tensor_id node) {
  const f16_operand input = shared_conversion(state, state.flow.source(node, 1), natural_order);
  const f16_operand weights = weights_of(state, state.stored(state.flow.source(node, 0)), 1);
  state.complete(node, {add_matmul(state, {}, input, weights, state.flow[node].view.extent,
                                   natural_order, {node})});
  return true;
}

bool lower_convolution(lowering &state, tensor_id node) {
  const std::vector<tensor_id> &nodes = state.groups.of(node).nodes;
  const convolution_form form(state.flow, nodes);
  const bool is_spelt_out = state.flow.is(node, "MUL_MAT");
  // Of the forms of a convolution, only a MUL_MAT can ask for precision.
  const bool needs_f32 = is_spelt_out && form.padding.zoom == 1 && asks_for_f32(state.flow, node);
  tensor_view result;
  if (form.suits_f16_matmul(state.limits) && !needs_f32) {
    const axis_order order = form.is_volume ? volume_order : channels_first;
    tuned::f16_matmul work;
    if (!form.is_pointwise()) {
      work.x = form.axis(0);
      work.y = form.axis(1);
      work.z = form.depth;
      work.scale_rows = work.x.places * work.y.places * work.z.places;
    }
    const f16_operand input = form.is_pointwise()
                                  ? shared_conversion(state, form.images, order)
                                  : convert(state, state.stored(form.images), order, form.padding);
    result =
        add_matmul(state, work, input, filters_of(state, form), form.result, channels_first, nodes);
  } else {
    result = state.allocate(element_type::f32, form.result,
                            is_spelt_out ? axis_order{0, 1, 3, 2} : natural_order);
    state.add(generic_task{operation_named("CONV_2D"),
                           form.parameters,
                           {reshaped(state.in_host_layout(form.filters), form.window),
                            state.stored(form.images)},
                           result},
              nodes);
  }
  if (is_spelt_out) {
    const int64_t pixel_stride = result.stride[0], filter_stride = result.stride[2];
    result = restrided(result, state.flow[node].view.extent, {pixel_stride, filter_stride, 0, 0});
  }
  state.complete(node, {result});
  return true;
}

bool lower_group_norm(lowering &state, tensor_id node) {
  const tensor &work = state.flow[node];
  if (!float4s_of(laid_out(work.view.type, work.view.extent, channels_first), channels_first))
    return false;
  tensor_view source = state.stored(state.flow.source(node, 0));
  if (!float4s_of(source, channels_first))
    source = state.copy_of(source, element_type::f32, channels_first);
  const tensor_view result = state.allocate(element_type::f32, source.extent, channels_first);
  const int64_t channels = source.extent[2];
  state.add(tuned::row_pass{.input = *float4s_of(source, channels_first),
                            .norm = tuned::normalisation::groups,
                            .epsilon = work.parameters.real(1),
                            .group_columns =
                                tuned::divide_up<int64_t>(channels, work.parameters.integer(0)),
                            .image_rows = source.extent[0] * source.extent[1],
                            .output = result.data,
                            .output_stride = channels},
            {node});
  state.complete(node, {result});
  return true;
}

} // namespace tandem::ggml
