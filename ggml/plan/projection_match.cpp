#include "plan/projection_match.hpp"

#include "plan/token_rows.hpp"

namespace tandem::ggml {
namespace {

// Matching has made sure that every operand has a stride.
int64_t stride_of(const tensor_view &view, int64_t width, int64_t tokens) {
  return token_stride(view, width, tokens).value_or(0);
}

tuned::product describe_product(const dataflow &flow, const product_chain &chain, tensor_id result,
                                int64_t tokens) {
  tuned::product made{.weights = matrix_of(flow.source_view(chain.product, 0)),
                      .rotated = chain.rotated != no_tensor};
  const int64_t width = flow[chain.product].view.extent[0];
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
  if (const tensor_id first = match.chains[0].product; flow.is(first, "MUL_MAT_ID")) {
    const tensor_view &choices = flow.source_view(first, 2);
    made.tokens = choices.extent[1];
    made.routes = {.choices = data_as<const int32_t>(choices),
                   .choice_stride = choices.stride[1] / choices.stride[0],
                   .routes_per_token = choices.extent[0],
                   .experts = flow.source_view(first, 0).extent[2],
                   .has_input_per_route = input.extent[1] != 1};
  }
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
