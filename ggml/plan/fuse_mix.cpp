#include "plan/fusions.hpp"
#include "plan/token_rows.hpp"

namespace tandem::ggml {
namespace {

/// Whether a source is what one of each token's routes gave.
bool is_route(const dataflow &flow, tensor_id source, tensor_id weighted, int64_t route) {
  const tensor_view &all = flow[weighted].view;
  const tensor_view &view = flow[source].view;
  return flow[source].owner == weighted && view.data == all.data + route * all.stride[1] &&
         view.extent == index4{all.extent[0], all.extent[2], 1, 1} && has_packed_rows(view) &&
         (view.extent[1] == 1 || view.stride[1] == all.stride[2]);
}

/// Whether the readers of `weighted` do nothing but add up its routes.
bool is_summed(const draft &steps, tensor_id weighted) {
  const dataflow &flow = steps.flow();
  const std::span<const tensor_id> sums = flow.readers(weighted);
  if (std::ssize(sums) != flow[weighted].view.extent[1] || sums.size() < 2 || sums[0] != sums[1] ||
      !is_route(flow, flow[sums[0]].sources[0], weighted, 0))
    return false;
  for (int64_t route = 1; route < std::ssize(sums); ++route) {
    const tensor_id sum = sums[route];
    if (!flow.is(sum, "ADD") || flow[sum].owner != sum || !steps.is_within_reach(sum) ||
        !is_route(flow, flow[sum].sources[1], weighted, route) ||
        (route > 1 &&
         (flow[sum].sources[0] != sums[route - 1] || steps.sole_reader(sums[route - 1]) != sum)))
      return false;
  }
  return true;
}

bool try_mix(draft &steps, tensor_id weighted, tensor_id last, tensor_id residual) {
  const dataflow &flow = steps.flow();
  const auto describe_mix = [&] {
    const tensor_view &results = flow.source_view(weighted, 0);
    return tuned::expert_mix{
        .results = data_as<const float>(results),
        .shares = data_as<const float>(flow.source_view(weighted, 1)),
        .residual = residual == no_tensor ? nullptr : data_as<const float>(flow[residual].view),
        .destination = data_as<float>(flow[last].view),
        .width = results.extent[0],
        .routes_per_token = results.extent[1],
        .tokens = results.extent[2]};
  };
  const std::span<const tensor_id> sums = flow.readers(weighted);
  fusion fused{{sums.begin(), sums.end()}, {{last, residual}}};
  fused.nodes[0] = weighted; // the first sum is listed twice
  if (residual != no_tensor)
    fused.nodes.push_back(last);
  if (!is_contiguous_f32(flow[last].view) || !serves(describe_mix()) || !steps.make_room(fused))
    return false;
  steps.add(describe_mix(), std::move(fused.nodes));
  return true;
}

} // namespace

bool fuse_expert_mix(draft &steps, tensor_id first) {
  const dataflow &flow = steps.flow();
  const tensor_view &results = flow.source_view(first, 0);
  const tensor_view &shares = flow.source_view(first, 1);
  if (!flow.is_private(first) || !is_contiguous_f32(results) || !is_contiguous_f32(shares) ||
      results.extent[3] != 1 ||
      shares.extent != index4{1, results.extent[1], results.extent[2], 1} ||
      !is_summed(steps, first))
    return false;

  const tensor_id sum = flow.readers(first).back();
  if (const tensor_id total = steps.next(sum, "ADD"); total != no_tensor) {
    const int slot = flow[total].sources[0] == sum ? 0 : 1;
    const tensor_id residual = flow[total].sources[1 - slot];
    if (flow[total].sources[slot] == sum && is_contiguous_f32(flow[residual].view) &&
        flow[residual].view.extent == flow[sum].view.extent &&
        try_mix(steps, first, total, residual))
      return true;
  }
  return try_mix(steps, first, sum, no_tensor);
}

} // namespace tandem::ggml
