#include "plan/projection_match.hpp"

#include "plan/selectors.hpp"

namespace tandem::ggml {
namespace {

tuned::rotation describe_rotation(const dataflow &flow, tensor_id rope) {
  const op_parameters &parameters = flow[rope].parameters;
  return {.positions = data_as<const int32_t>(flow.source_view(rope, 1)),
          .frequency_factors = data_as<const float>(flow.source_view(rope, 2)),
          .head_size = static_cast<int>(flow[rope].view.extent[0]),
          .rotated_size = parameters.integer(rope_parameter::rotated_size),
          .split_halves = parameters.integer(rope_parameter::mode) == rope_parameter::neox_mode,
          .original_context = parameters.integer(rope_parameter::original_context),
          .frequency_base = parameters.real(rope_parameter::frequency_base),
          .frequency_scale = parameters.real(rope_parameter::frequency_scale),
          .extrapolation = parameters.real(rope_parameter::extrapolation),
          .attention_factor = parameters.real(rope_parameter::attention_factor),
          .beta_fast = parameters.real(rope_parameter::beta_fast),
          .beta_slow = parameters.real(rope_parameter::beta_slow)};
}

// Matching has made sure that every operand has a stride.
int64_t stride_of(const tensor_view &view, int64_t width, int64_t tokens) {
  return token_stride(view, width, tokens).value_or(0);
}

tuned::product describe_product(const dataflow &flow, const product_chain &chain, tensor_id result,
                                int64_t tokens) {
  tuned::product made{.weights = matrix_of(flow.source_view(chain.product, 0)),
                      .rotated = chain.rotated != no_tensor};
  const int64_t width = made.weights.rows;
  if (chain.bias != no_tensor)
    made.bias = data_as<const float>(flow[chain.bias].view);
  if (chain.residual != no_tensor) {
    made.residual = data_as<const float>(flow[chain.residual].view);
    made.residual_stride = stride_of(flow[chain.residual].view, width, tokens);
  }
  const tensor_view &destination = flow[result].view;
  made.destination = destination.data;
  made.destination_type = destination.type;
  made.destination_stride = stride_of(destination, width, destination.elements() / width);
  if (chain.stored != no_tensor)
    made.destination_rows = data_as<const int64_t>(flow.source_view(chain.stored, 1));
  return made;
}

} // namespace

std::optional<int64_t> token_stride(const tensor_view &view, int64_t width, int64_t tokens) {
  if (!is_float(view.type) || !has_packed_rows(view) || view.elements() != width * tokens)
    return std::nullopt;
  if (is_contiguous(view))
    return width;
  if (view.extent[0] == width && view.extent[1] == tokens)
    return view.stride[1] / view.stride[0];
  return std::nullopt;
}

tuned::weight_matrix matrix_of(const tensor_view &weights) {
  return {weights.data, weights.type, weights.rows(), weights.extent[0]};
}

tensor_id input_of(const dataflow &flow, const projection_match &match) {
  return match.norm != no_tensor ? flow[match.norm].sources[0]
                                 : flow[match.chains[0].product].sources[1];
}

tuned::projection describe_projection(const dataflow &flow, const projection_match &match) {
  const tensor_view &input = flow[input_of(flow, match)].view;
  tuned::projection made;
  made.input = data_as<const float>(input);
  made.tokens = input.rows();
  made.input_stride = stride_of(input, input.extent[0], made.tokens);
  if (match.norm != no_tensor) {
    made.norm_weight = data_as<const float>(flow.source_view(match.scaled, 1));
    made.norm_epsilon = flow[match.norm].parameters.real(0);
  }
  made.gated = match.gated != no_tensor;
  for (const product_chain &chain : match.chains) {
    made.products[made.product_count++] =
        describe_product(flow, chain, made.gated ? match.gated : chain.last, made.tokens);
    if (chain.rotated != no_tensor)
      made.rope = describe_rotation(flow, chain.rotated);
  }
  return made;
}

fusion fusion_of(const projection_match &match) {
  fusion fused;
  fused.nodes = {match.norm, match.scaled, match.gated};
  for (const product_chain &chain : match.chains) {
    fused.nodes.insert(fused.nodes.end(),
                       {chain.product, chain.biased, chain.rotated, chain.summed, chain.stored});
    if (match.gated == no_tensor)
      fused.results.push_back({chain.last, chain.residual});
  }
  if (match.gated != no_tensor)
    fused.results.push_back({match.gated});
  std::erase(fused.nodes, no_tensor);
  return fused;
}

} // namespace tandem::ggml
