#include "plan/fusions.hpp"
#include "plan/token_rows.hpp"

namespace tandem::ggml {
namespace {

struct head_chain {
  tensor_id norm;
  tensor_id scaled;
  tensor_id rotated;
  tensor_id stored; ///< optional

  tensor_id last() const { return stored != no_tensor ? stored : rotated; }
};

std::optional<head_chain> match_heads(const draft &steps, tensor_id norm) {
  const dataflow &flow = steps.flow();
  if (!flow.is(norm, "RMS_NORM") || !steps.is_within_reach(norm))
    return std::nullopt;
  const tensor_view &input = flow.source_view(norm, 0);
  const int64_t width = input.extent[0] * input.extent[1];
  const int64_t tokens = input.extent[2];
  const tensor_id scaled = steps.next(norm, "MUL");
  if (scaled == no_tensor || flow[scaled].sources[0] != norm || !is_contiguous_f32(input) ||
      !is_vector(flow.source_view(scaled, 1), element_type::f32, input.extent[0]))
    return std::nullopt;
  const tensor_id rotated = steps.next(scaled, "ROPE");
  if (rotated == no_tensor || flow[rotated].sources[0] != scaled ||
      !is_rotation_of(flow, rotated, width, tokens))
    return std::nullopt;
  const tensor_id stored = steps.next(rotated, "SET_ROWS");
  const bool stores = stored != no_tensor && steps.reads_all_of(stored, 0, rotated) &&
                      is_store_of(flow, stored, width, tokens);
  return head_chain{norm, scaled, rotated, stores ? stored : no_tensor};
}

tuned::head_norms describe_heads(const dataflow &flow, std::span<const head_chain> chains) {
  tuned::head_norms made{.parts = {},
                         .tokens = flow[chains[0].norm].view.extent[2],
                         .rope = describe_rotation(flow, chains[0].rotated)};
  tuned::normed_heads *part = made.parts;
  for (const head_chain &chain : chains) {
    const tensor_view &input = flow.source_view(chain.norm, 0);
    const tensor_view &destination = flow[chain.last()].view;
    const int64_t width = input.extent[0] * input.extent[1];
    *part++ = {.input = data_as<const float>(input),
               .input_stride = width,
               .heads = input.extent[1],
               .weight = data_as<const float>(flow.source_view(chain.scaled, 1)),
               .epsilon = flow[chain.norm].parameters.real(0),
               .destination = destination.data,
               .stores_halves = destination.type == element_type::f16,
               .destination_stride =
                   token_stride(destination, width, destination.elements() / width).value_or(0),
               .destination_rows = chain.stored == no_tensor
                                       ? nullptr
                                       : data_as<const int64_t>(flow.source_view(chain.stored, 1))};
  }
  return made;
}

bool try_heads(draft &steps, std::span<const head_chain> chains) {
  const dataflow &flow = steps.flow();
  fusion fused;
  for (const head_chain &chain : chains) {
    fused.nodes.insert(fused.nodes.end(), {chain.norm, chain.scaled, chain.rotated, chain.stored});
    fused.results.push_back({chain.last(), flow[chain.norm].sources[0]});
  }
  std::erase(fused.nodes, no_tensor);
  if (!serves(describe_heads(flow, chains)) || !steps.make_room(fused))
    return false;
  steps.add(describe_heads(flow, chains), std::move(fused.nodes));
  return true;
}

} // namespace

bool fuse_head_norms(draft &steps, tensor_id first) {
  const dataflow &flow = steps.flow();
  const std::optional<head_chain> one = match_heads(steps, first);
  if (!one)
    return false;
  for (const tensor_id node : std::span(flow.order()).subspan(flow.position(one->rotated))) {
    if (!flow.is(node, "RMS_NORM"))
      continue;
    const std::optional<head_chain> other = match_heads(steps, node);
    if (other && rotate_alike(flow[one->rotated], flow[other->rotated]) &&
        flow[flow[node].sources[0]].owner != flow[flow[first].sources[0]].owner &&
        try_heads(steps, std::array{*one, *other}))
      return true;
    break;
  }
  return try_heads(steps, std::array{*one});
}

} // namespace tandem::ggml
