#include "plan/picture/placements.hpp"

namespace tandem::ggml::picture {
namespace {

// Up to here a product is bound by reading its weights, which a projection does best.
constexpr int64_t most_projected_rows = 8;

bool uses_dense_products(const workspace &space) {
  return space.limits.uses_tuned_kernels && dense::multiplies(space.limits.device);
}

bool fits(int64_t rows, int64_t depth) {
  return depth != 0 && rows <= dense::max_count && depth <= dense::max_count &&
         rows * dense::padded_depth(depth) <= dense::max_operand_halves;
}

/// If a row pass is to compute the value, it writes the halves itself.
halves convert(workspace &space, placed value, const axis_order &order,
               const dense::frame &pictures = {}) {
  if (!matrix_of(value.view, order))
    value = space.copy_of(value, element_type::f32, order);
  const waiting_step *const waiting = space.waiting_for(value);
  const auto *const earlier = waiting ? std::get_if<dense::row_pass>(&waiting->work) : nullptr;
  // A window's pixels share one scale, which is not known in advance, unless a norm makes it 1.
  const bool continues = earlier && waiting->writes(value.view, order) &&
                         (!pictures.exists() || (earlier->norm == dense::normalisation::groups &&
                                                 !earlier->partner.data));
  unsettled_step step;
  if (continues) {
    step = *waiting;
    std::erase(step.blocks, value.block);
  } else {
    step = {dense::row_pass{.input = *matrix_of(value.view, order),
                            .norm = pictures.exists() ? dense::normalisation::half_range
                                                      : dense::normalisation::none},
            {},
            {space.stored(value).block}};
  }

  auto &pass = std::get<dense::row_pass>(step.work);
  pass.pictures = pictures;
  pass.writes_halves = true;
  pass.output_stride = dense::padded_depth(pass.input.columns);
  halves made{space.allocate(element_type::f16, {pass.output_stride, pass.output_rows(), 1, 1}),
              {}};
  if (!pictures.exists() || !continues)
    made.scales =
        space.allocate(element_type::f32, {pictures.exists() ? 1 : pass.input.rows, 1, 1, 1});
  pass.output = made.rows.view.data;
  pass.scales = data_as<float>(made.scales.view);
  step.blocks.insert(step.blocks.end(), {made.rows.block, made.scales.block});
  space.add(std::move(step));
  return made;
}

halves shared_halves_of(workspace &space, tensor_id id, const axis_order &order) {
  const auto [entry, is_new] = space.shared_halves.try_emplace({id, order[0]});
  if (is_new)
    entry->second = convert(space, space.locate(id), order);
  return entry->second;
}

/// Of a matrix with a row of channels and taps for each filter. Halves serve as they are, if they
/// can.
halves weights_of(workspace &space, placed filters, int64_t taps) {
  if (filters.view.type == element_type::f32 && taps == 1)
    return convert(space, filters, natural_order);
  if (!is_float(filters.view.type)) {
    const placed unpacked = space.allocate(element_type::f16, filters.view.extent);
    space.add({gather_rows{filters.view, {}, unpacked.view},
               {},
               {space.stored(filters).block, unpacked.block}});
    filters = unpacked;
  }
  if (!has_packed_rows(filters.view))
    filters = space.copy_of(filters, filters.view.type, natural_order);
  const tensor_view view = space.stored(filters).view;
  const int64_t channels = view.extent[0] / taps, depth = dense::padded_depth(channels);
  if (view.type == element_type::f16 && taps == 1 && channels == depth && is_contiguous(view) &&
      tuned::is_aligned(view.data))
    return {filters, {}};
  const placed rows = space.allocate(element_type::f16, {depth * taps, view.extent[1], 1, 1});
  space.add({dense::filter_pass{view.data, view.type, view.stride[1], view.extent[1], channels,
                                taps, data_as<uint16_t>(rows.view)},
             {},
             {filters.block, rows.block}});
  return {rows, {}};
}

/// Fills in the operands, and returns the result: `extent`, with the order's first axis as columns.
placed defer_product(workspace &space, dense::product work, const halves &input,
                     const halves &weights, index4 extent, const axis_order &order,
                     const std::vector<tensor_id> &nodes) {
  work.input = data_as<const uint16_t>(input.rows.view);
  work.input_scales = data_as<const float>(input.scales.view);
  work.weights = data_as<const uint16_t>(weights.rows.view);
  work.weight_stride = weights.rows.view.extent[0];
  work.weight_scales = data_as<const float>(weights.scales.view);
  work.depth = input.rows.view.extent[0];
  work.columns = extent[order[0]];
  work.rows = extent[order[1]] * extent[order[2]] * extent[order[3]];
  extent[order[0]] = work.output_stride();
  placed result = space.allocate(element_type::f32, extent, order);
  result.view.extent[order[0]] = work.columns;
  work.output = data_as<float>(result.view);
  space.defer(result,
              {{work,
                nodes,
                {input.rows.block, input.scales.block, weights.rows.block, weights.scales.block}},
               {work.output, work.rows, work.columns, work.output_stride()}});
  return result;
}

bool place_projection(workspace &space, tensor_id node) {
  const tensor &weights = space.flow[space.flow[node].sources[0]];
  const tuned::weight_matrix matrix{weights.view.data, weights.view.type, weights.view.rows(),
                                    weights.view.extent[0]};
  tuned::projection work{.input_stride = matrix.depth,
                         .tokens = space.flow[node].view.rows(),
                         .product_count = 1,
                         .products = {{.weights = matrix, .destination_stride = matrix.rows}},
                         .rope = {},
                         .routes = {}};
  if (!weights.may_tile || !is_contiguous(weights.view) || !serves(work, space.limits.device))
    return false;
  placed input = space.locate(space.flow[node].sources[1]);
  if (!is_contiguous(input.view) || !quads_of(input.view, natural_order))
    input = space.copy_of(input, element_type::f32, natural_order);
  const placed result = space.allocate(element_type::f32, space.flow[node].view.extent);
  work.input = data_as<const float>(input.view);
  work.products[0].destination = result.view.data;
  space.tile(matrix);
  space.defer(result, {{work, {node}, {space.stored(input).block}},
                       *matrix_of(result.view, natural_order)});
  space.complete({node}, result);
  return true;
}

/// The nodes of a match, read as one CONV_2D.
struct convolution_form {
  tensor_id pictures, filters;
  index4 window; ///< [x, y, channel, filter]
  index4 result; ///< [x, y, filter, picture]
  op_parameters parameters;
  dense::frame frame;

  convolution_form(const dataflow &flow, const std::vector<tensor_id> &nodes) {
    const tensor_id last = nodes.back();
    const bool is_direct = flow.is(last, "CONV_2D");
    const tensor_id slides = is_direct ? last : nodes[nodes.size() - 2];
    const index4 &seen = flow.source_view(slides, 1).extent, &made = flow[slides].view.extent;
    pictures = nodes[0] == slides ? flow[slides].sources[1] : flow[nodes[0]].sources[0];
    filters = flow[last].sources[is_direct ? 0 : 1];
    result = is_direct ? made : index4{made[1], made[2], flow[last].view.extent[1], made[3]};
    window = flow.source_view(slides, 0).extent;
    window[2] = seen[2];
    window[3] = result[2];
    std::ranges::copy_n(flow[slides].parameters.words.begin(), 6, parameters.words.begin());
    const auto size = [&](int axis) {
      return static_cast<uint32_t>(flow[pictures].view.extent[axis]);
    };
    frame = {size(0), size(1), static_cast<uint32_t>(seen[0] / size(0)), parameter(2),
             parameter(3)};
  }

  uint32_t parameter(int index) const { return static_cast<uint32_t>(parameters.integer(index)); }
  int64_t taps() const { return window[0] * window[1]; }

  dense::sweep sweep_along(int axis) const {
    return {static_cast<uint32_t>(window[axis]), parameter(axis), parameter(4 + axis),
            static_cast<uint32_t>(result[axis]),
            axis == 0 ? frame.outer_width() : frame.outer_height()};
  }

  bool is_pointwise() const {
    return taps() == 1 && frame.zoom == 1 && frame.border_x == 0 && frame.border_y == 0 &&
           parameter(0) == 1 && parameter(1) == 1;
  }

  bool suits_dense_kernels() const {
    const auto stays_inside = [&](int axis) {
      const dense::sweep along = sweep_along(axis);
      return parameters.integer(2 + axis) >= 0 && parameters.integer(4 + axis) > 0 &&
             (result[axis] - 1) * along.stride + (window[axis] - 1) * along.dilation < along.pixels;
    };
    return stays_inside(0) && stays_inside(1) && fits(window[3] * taps(), window[2]) &&
           fits(int64_t{frame.outer_width()} * frame.outer_height() * result[3], window[2]);
  }
};

bool repeats_pixels(const dataflow &flow, tensor_id upscale) {
  const index4 &from = flow.source_view(upscale, 0).extent, &to = flow[upscale].view.extent;
  const int64_t zoom = to[0] / from[0];
  return flow[upscale].parameters.integer(0) == 0 &&
         to == index4{zoom * from[0], zoom * from[1], from[2], from[3]};
}

placed convolve_generally(workspace &space, const convolution_form &form, const placed &filters,
                          const std::vector<tensor_id> &nodes) {
  const placed result = space.allocate(element_type::f32, form.result, {0, 1, 3, 2});
  const std::array sources{placed{reshaped(filters.view, form.window), filters.block},
                           space.stored(space.locate(form.pictures))};
  add_general(space, operation_named("CONV_2D"), form.parameters, sources, result, nodes);
  return result;
}

} // namespace

std::vector<tensor_id> match_convolution(const workspace &space, tensor_id last) {
  const dataflow &flow = space.flow;
  const bool is_direct = flow.is(last, "CONV_2D");
  if (!is_direct && !flow.is(last, "MUL_MAT"))
    return {};
  const tensor_id slides = is_direct ? last : private_origin(space, last, 0, "IM2COL");
  const tensor_view &filters = flow.source_view(last, is_direct ? 0 : 1);
  if (slides == no_tensor || !is_contiguous(filters) || flow.source_view(slides, 1).elements() == 0)
    return {};
  std::vector nodes{last};
  if (!is_direct) {
    const tensor_view &columns = flow.source_view(last, 0);
    if (flow[slides].parameters.integer(6) != 1 || filters.rows() != filters.extent[1] ||
        columns.extent != index4{flow[slides].view.extent[0], flow[slides].view.rows(), 1, 1})
      return {};
    nodes = {slides, last};
  }
  const tensor_id upscale = unshaped_origin(space, slides, 1, "UPSCALE");
  if (uses_dense_products(space) && upscale != no_tensor && repeats_pixels(flow, upscale) &&
      convolution_form(flow, nodes).suits_dense_kernels())
    nodes.insert(nodes.begin(), upscale);
  return nodes;
}

void place_convolution(workspace &space, const std::vector<tensor_id> &nodes) {
  const convolution_form form(space.flow, nodes);
  placed filters = space.in_host_layout(form.filters);
  placed result;
  if (uses_dense_products(space) && form.suits_dense_kernels()) {
    dense::product work{.has_one_scale = !form.is_pointwise()};
    if (!form.is_pointwise()) {
      work.x = form.sweep_along(0);
      work.y = form.sweep_along(1);
    }
    const halves input =
        form.is_pointwise()
            ? shared_halves_of(space, form.pictures, channels_first)
            : convert(space, space.locate(form.pictures), channels_first, form.frame);
    filters.view = reshaped(filters.view, {form.taps() * form.window[2], form.window[3], 1, 1});
    result = defer_product(space, work, input, weights_of(space, filters, form.taps()), form.result,
                           channels_first, nodes);
  } else {
    result = convolve_generally(space, form, filters, nodes);
  }
  if (space.flow.is(nodes.back(), "MUL_MAT"))
    result.view = restrided(result.view, space.flow[nodes.back()].view.extent,
                            {result.view.stride[0], result.view.stride[2], 0, 0});
  space.complete(nodes, result);
}

bool place_product(workspace &space, tensor_id node) {
  const tensor &work = space.flow[node];
  const tensor_view &weights = space.flow.source_view(node, 0);
  const int64_t rows = work.view.rows(), depth = weights.extent[0];
  if (!uses_dense_products(space) || weights.rows() != weights.extent[1] || !fits(rows, depth) ||
      !fits(weights.rows(), depth))
    return false;
  if ((rows <= most_projected_rows || weights.type != element_type::f16) &&
      place_projection(space, node))
    return true;
  if (rows <= most_projected_rows)
    return false;
  const halves input = shared_halves_of(space, work.sources[1], natural_order);
  space.complete({node}, defer_product(space, {}, input,
                                       weights_of(space, space.locate(work.sources[0]), 1),
                                       work.view.extent, natural_order, {node}));
  return true;
}

} // namespace tandem::ggml::picture
