#include "plan/fusions.hpp"
#include "plan/operation.hpp"

namespace tandem::ggml {

bool fuse_weighted_norm(draft &steps, tensor_id first) {
  const dataflow &flow = steps.flow();
  const tensor_id scaled = steps.sole_reader(first);
  if (!flow.is(scaled, "MUL") || flow[scaled].sources[0] != first || flow[scaled].owner == first ||
      !steps.make_room({{first, scaled}, {{scaled, flow[first].sources[0]}}}))
    return false;

  std::vector<kernel> kernels;
  select_kernels(node_of(flow.source_graph(), first), kernels);
  auto &norm = std::get<normalise_rows>(kernels.at(0));
  norm.weight = flow.source_view(scaled, 1);
  norm.output = flow[scaled].view;
  steps.add(norm, {first, scaled});
  return true;
}

} // namespace tandem::ggml
