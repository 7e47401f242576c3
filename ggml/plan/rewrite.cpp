#include "plan/rewrite.hpp"

#include "plan/lower.hpp"
#include "plan/operation.hpp"

#include <cmath>

namespace tandem::ggml {
namespace {

using node_list = std::vector<tensor_id>;

// Kernels read the mask as f16. With gentler slopes, what lies beyond its range would still count.
constexpr float largest_max_bias = 8;

/// As `private_origin`, if the source also has its shape.
tensor_id unshaped_origin(const value_graph &flow, tensor_id node, int slot, std::string_view op) {
  const tensor_id origin = flow.private_origin(node, slot, op);
  return origin != no_tensor && flow[origin].view.extent == flow.source(node, slot).view.extent
             ? origin
             : no_tensor;
}

node_list match_spelt_out(const value_graph &flow, tensor_id last) {
  const tensor_id weights = unshaped_origin(flow, last, 1, "SOFT_MAX");
  if (weights == no_tensor)
    return {};
  node_list nodes{last, weights};
  const auto take = [&](std::string_view op) {
    const tensor_id earlier = unshaped_origin(flow, nodes.back(), 0, op);
    if (earlier != no_tensor)
      nodes.push_back(earlier);
    return earlier != no_tensor;
  };
  // A mask that is added before the soft maximum's own scale would have to be scaled.
  if (flow[weights].sources[1] == no_tensor && flow[weights].parameters.real(0) == 1)
    take("ADD");
  take("SCALE");
  const bool is_capped = take("TANH");
  if (is_capped)
    take("SCALE");
  const auto shifts = [&](tensor_id node) {
    return flow.is(node, "SCALE") && flow[node].parameters.real(1) != 0;
  };
  if (!take("MUL_MAT") || std::ranges::any_of(nodes, shifts))
    return {};
  std::ranges::reverse(nodes);

  const attention_form form(flow, nodes);
  // Kernels divide by the cap, and only the soft maximum's own mask has slopes.
  if ((is_capped && !(std::isnormal(form.soft_cap) && std::isnormal(form.scale))) ||
      form.max_bias > (flow[weights].sources[1] == no_tensor ? 0 : largest_max_bias))
    return {};
  const index4 &keys = form.keys.view.extent, &mask = form.mask.view.extent;
  const bool has_plain_mask =
      !form.mask.exists() ||
      (mask[0] == keys[1] && (mask[1] == 1 || mask[1] >= form.queries.view.extent[1]));
  const bool has_operands = is_float(form.queries.view.type) && is_float(form.values.view.type) &&
                            is_among(attended_formats{}, form.keys.view.type) &&
                            form.keys.view.elements() != 0;
  const bool fits =
      std::max(keys[0], form.values.view.extent[1]) <= generic_attention::max_head_size;
  return has_plain_mask && has_operands && fits ? nodes : node_list{};
}

// Only the kernel without a mask reads f32 as quickly as what the host casts it to.
node_list match_casts(const value_graph &flow, tensor_id last) {
  const tensor &work = flow[last];
  if (work.parameters.real(1) != 0 || work.parameters.real(2) != 0 ||
      work.sources[3] != no_tensor || work.sources[4] != no_tensor)
    return {};
  node_list nodes;
  for (const int slot : {1, 2}) {
    const tensor_id cast = unshaped_origin(flow, last, slot, "CPY");
    if (cast == no_tensor || flow.source(cast, 0).view.type != element_type::f32 ||
        flow.source(cast, 0).view.extent != flow[cast].view.extent)
      return {};
    nodes.push_back(cast);
  }
  nodes.push_back(last);
  return nodes;
}

bool repeats_pixels(const value_graph &flow, tensor_id upscale) {
  const index4 from = flow.source(upscale, 0).view.extent, &to = flow[upscale].view.extent;
  const int64_t zoom = to[0] / from[0];
  return flow[upscale].parameters.integer(0) == 0 &&
         to == index4{zoom * from[0], zoom * from[1], from[2], from[3]};
}

/// Whether a PAD only adds zeros: as many on both sides of x and of y, and planes in front.
bool pads_causally(const value_graph &flow, tensor_id pad) {
  const op_parameters &given = flow[pad].parameters;
  const tensor_view from = flow.source(pad, 0).view;
  const index4 wanted{from.extent[0] + 2 * int64_t{given.integer(0)},
                      from.extent[1] + 2 * int64_t{given.integer(2)},
                      from.extent[2] + given.integer(4), from.extent[3]};
  return from.type == element_type::f32 && from.elements() != 0 &&
         flow[pad].view.extent == wanted && given.integer(8) == 0 &&
         std::ranges::all_of(std::span(given.words).first(8),
                             [](int32_t each) { return each >= 0; });
}

/// Of one volume that it does not itself pad in depth, and only for the tensor cores.
node_list match_volume(const value_graph &flow, tensor_id slides, tensor_id last,
                       const plan_limits &limits) {
  const op_parameters &given = flow[slides].parameters;
  const tensor_view volume = flow.source(slides, 1).view, filters = flow.source(last, 1).view;
  const index4 columns{flow[slides].view.extent[0], flow[slides].view.rows(), 1, 1};
  if (given.integer(5) != 0 || given.integer(8) <= 0 || volume.extent[3] != given.integer(9) ||
      volume.elements() == 0 || !is_contiguous(filters) || filters.rows() != filters.extent[1] ||
      flow.source(last, 0).view.extent != columns || asks_for_f32(flow, last))
    return {};
  node_list nodes{slides, last};
  if (const tensor_id pad = unshaped_origin(flow, slides, 1, "PAD");
      pad != no_tensor && pads_causally(flow, pad))
    nodes.insert(nodes.begin(), pad);
  const convolution_form form(flow, nodes);
  const tuned::convolution_axis &z = form.depth;
  const bool stays_inside = (z.places - 1) * z.stride + (z.taps - 1) * z.dilation < z.pixels;
  return stays_inside && form.suits_f16_matmul(limits) ? nodes : node_list{};
}

node_list match_convolution(const value_graph &flow, tensor_id last, const plan_limits &limits) {
  const bool is_direct = flow.is(last, "CONV_2D");
  if (const tensor_id slides = is_direct ? no_tensor : flow.private_origin(last, 0, "IM2COL_3D");
      slides != no_tensor)
    return match_volume(flow, slides, last, limits);
  const tensor_id slides = is_direct ? last : flow.private_origin(last, 0, "IM2COL");
  const tensor_view filters = flow.source(last, is_direct ? 0 : 1).view;
  if (slides == no_tensor || !is_contiguous(filters) || flow.source(slides, 1).view.elements() == 0)
    return {};
  node_list nodes{last};
  if (!is_direct) {
    const index4 columns{flow[slides].view.extent[0], flow[slides].view.rows(), 1, 1};
    if (flow[slides].parameters.integer(6) != 1 || filters.rows() != filters.extent[1] ||
        flow.source(last, 0).view.extent != columns)
      return {};
    nodes = {slides, last};
  }
  const tensor_id upscale = unshaped_origin(flow, slides, 1, "UPSCALE");
  if (upscale != no_tensor && repeats_pixels(flow, upscale) &&
      convolution_form(flow, nodes).suits_f16_matmul(limits))
    nodes.insert(nodes.begin(), upscale);
  return nodes;
}

/// The readers of a MUL of [n, term, row] do nothing but add up its terms, in order.
node_list match_weighted_sum(const value_graph &flow, tensor_id product) {
  const std::span<const use> sums = flow.readers(product);
  const auto &[width, terms, rows, stacks] = flow[product].view.extent;
  const tensor_view values = flow.source(product, 0).view, factors = flow.source(product, 1).view;
  if (std::ssize(sums) != terms || terms < 2 || terms > 1024 || stacks != 1 || width == 1 ||
      values.type != element_type::f32 || factors.type != element_type::f32 ||
      factors.extent != index4{1, terms, rows, 1})
    return {};
  node_list nodes{product};
  for (int64_t i = 0; i < terms; ++i) {
    const window_view slice{
        i * width, {width, rows, 1, 1}, {1, rows == 1 ? 0 : terms * width, 0, 0}};
    const auto &[sum, slot] = sums[i];
    if (!flow.is(sum, "ADD") || slot != (i == 0 ? 0 : 1) ||
        flow.window_of(flow.source(sum, slot)) != slice || (i == 1 && sum != sums[0].node) ||
        (i > 1 && flow.private_origin(sum, 0, "ADD") != nodes.back()))
      return {};
    if (i != 0)
      nodes.push_back(sum);
  }
  return nodes;
}

composite match(const value_graph &flow, tensor_id node, const plan_limits &limits,
                bool has_images) {
  using enum composite::form;
  if (flow.is(node, "MUL") && limits.fuses())
    return {weighted_sum, match_weighted_sum(flow, node)};
  if (flow.is(node, "FLASH_ATTN_EXT") && limits.fuses())
    return {attention, match_casts(flow, node)};
  if (flow.is(node, "SET_ROWS") && limits.fuses())
    return {best_groups, match_best_groups(flow, node)};
  const bool is_matmul = flow.is(node, "MUL_MAT");
  // The generic attention is slower than the nodes, but an image's scores may not fit in memory.
  if (is_matmul && (limits.has_tensor_cores() || has_images))
    if (node_list nodes = match_spelt_out(flow, node); !nodes.empty())
      return {attention, std::move(nodes)};
  if (is_matmul || flow.is(node, "CONV_2D"))
    return {convolution, match_convolution(flow, node, limits)};
  return {};
}

/// Whether what the nodes read from resident memory is still there when the last one is due.
bool can_wait(const value_graph &flow, const node_list &nodes) {
  return std::ranges::all_of(nodes, [&](tensor_id node) {
    for (int slot = 0; slot < max_sources; ++slot)
      if (const operand from = flow.source(node, slot);
          from.exists() && from.origin == no_tensor &&
          flow.next_write(bytes_of(from.view), flow.position(node)) < flow.position(nodes.back()))
        return false;
    return true;
  });
}

} // namespace

bool is_image_op(std::string_view name, const op_parameters &parameters) {
  const bool unfolds_images = name == "IM2COL" && parameters.integer(6) == 1;
  return unfolds_images || name == "IM2COL_3D" || name == "CONV_2D" || name == "GROUP_NORM" ||
         name == "TIMESTEP_EMBEDDING";
}

attention_form::attention_form(const value_graph &flow, const node_list &nodes)
    : is_spelt_out(flow.is(nodes.back(), "MUL_MAT")) {
  if (!is_spelt_out) {
    queries = flow.source(nodes.back(), 0);
    keys = flow.source(nodes[0], 0);
    values = flow.source(nodes[1], 0);
    scale = flow[nodes.back()].parameters.real(0);
    return;
  }
  keys = flow.source(nodes[0], 0);
  queries = flow.source(nodes[0], 1);
  values = flow.source(nodes.back(), 0);
  for (const tensor_id node : std::span(nodes).subspan(1, nodes.size() - 2)) {
    if (flow.is(node, "TANH")) {
      soft_cap = 1;
    } else if (!flow.is(node, "ADD")) {
      scale *= flow[node].parameters.real(0);
      soft_cap *= std::abs(flow[node].parameters.real(0));
    }
    if (flow[node].sources[1] != no_tensor)
      mask = flow.source(node, 1);
  }
  const tensor_id weights = nodes.end()[-2];
  max_bias = flow[weights].parameters.real(1);
  sinks = flow.source(weights, 2);
}

convolution_form::convolution_form(const value_graph &flow, const node_list &nodes) {
  const tensor_id last = nodes.back();
  const bool is_direct = flow.is(last, "CONV_2D");
  const tensor_id slides = is_direct ? last : nodes[nodes.size() - 2];
  const index4 seen = flow.source(slides, 1).view.extent, &made = flow[slides].view.extent;
  images = nodes[0] == slides ? flow.source(slides, 1) : flow.source(nodes[0], 0);
  filters = flow.source(last, is_direct ? 0 : 1);
  result = is_direct ? made : index4{made[1], made[2], flow[last].view.extent[1], made[3]};
  window = flow.source(slides, 0).view.extent;
  if (flow.is(slides, "IM2COL_3D")) {
    read_volume(flow[slides].parameters, seen);
    return;
  }
  window[2] = seen[2];
  window[3] = result[2];
  std::ranges::copy_n(flow[slides].parameters.words.begin(), 6, parameters.words.begin());
  const auto width = static_cast<uint32_t>(images.view.extent[0]);
  padding = {width, static_cast<uint32_t>(images.view.extent[1]),
             static_cast<uint32_t>(seen[0] / width), static_cast<uint32_t>(parameters.integer(2)),
             static_cast<uint32_t>(parameters.integer(3))};
}

void convolution_form::read_volume(const op_parameters &given, const index4 &padded) {
  const auto word = [&](int index) { return static_cast<uint32_t>(given.integer(index)); };
  const auto count = [](int64_t number) { return static_cast<uint32_t>(number); };
  const auto [width, height, planes, channels] = images.view.extent;
  is_volume = true;
  depth = {count(window[2]), word(2), word(8), count(result[3]), count(padded[2])};
  window = {window[0], window[1], channels, result[2]};
  parameters.words = {given.integer(0), given.integer(1), given.integer(3),
                      given.integer(4), given.integer(6), given.integer(7)};
  padding = {.width = count(width),
             .height = count(height),
             .border_x = word(3) + count(padded[0] - width) / 2,
             .border_y = word(4) + count(padded[1] - height) / 2,
             .empty_images = count(padded[2] - planes)};
}

tuned::convolution_axis convolution_form::axis(int which) const {
  return {static_cast<uint32_t>(window[which]), static_cast<uint32_t>(parameters.integer(which)),
          static_cast<uint32_t>(parameters.integer(4 + which)),
          static_cast<uint32_t>(result[which]),
          which == 0 ? padding.outer_width() : padding.outer_height()};
}

bool convolution_form::is_pointwise() const {
  return taps() == 1 && padding.zoom == 1 && padding.border_x == 0 && padding.border_y == 0 &&
         parameters.integer(0) == 1 && parameters.integer(1) == 1 && depth.stride == 1 &&
         padding.empty_images == 0;
}

bool convolution_form::suits_f16_matmul(const plan_limits &limits) const {
  const auto stays_inside = [&](int which) {
    const tuned::convolution_axis along = axis(which);
    return parameters.integer(2 + which) >= 0 && parameters.integer(4 + which) > 0 &&
           (result[which] - 1) * along.stride + (window[which] - 1) * along.dilation < along.pixels;
  };
  return stays_inside(0) && stays_inside(1) &&
         fits_f16_matmul(window[3] * taps(), window[2], limits) &&
         fits_f16_matmul(int64_t{padding.outer_width()} * padding.outer_height() *
                             (is_volume ? depth.pixels : result[3]),
                         window[2], limits);
}

bool fits_f16_matmul(int64_t rows, int64_t k, const plan_limits &limits) {
  return limits.has_tensor_cores() && tuned::multiplies(limits.device) && k != 0 &&
         rows <= tuned::max_count && k <= tuned::max_count &&
         rows * tuned::padded_k(k) <= tuned::max_operand_elements;
}

composites::composites(const value_graph &flow, const plan_limits &limits)
    : m_found(1), m_indices(flow.source_graph().tensors.size()),
      m_has_images(std::ranges::any_of(flow.order(), [&](tensor_id node) {
        return is_image_op(flow[node].op->name, flow[node].parameters);
      })) {
  for (const tensor_id node : flow.order()) {
    composite found = match(flow, node, limits, m_has_images);
    if (found.nodes.empty() || !can_wait(flow, found.nodes) ||
        std::ranges::any_of(found.nodes, [&](tensor_id each) { return m_indices[each] != 0; }))
      continue;
    for (const tensor_id each : found.nodes)
      m_indices[each] = static_cast<int>(m_found.size());
    m_found.push_back(std::move(found));
  }
}

tensor_id composites::last_of(tensor_id node) const {
  return m_indices[node] == 0 ? node : of(node).nodes.back();
}

} // namespace tandem::ggml
