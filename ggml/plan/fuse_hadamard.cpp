#include "plan/fusions.hpp"
#include "plan/token_rows.hpp"

namespace tandem::ggml {
namespace {

// With this hint the host promises what the matrix holds, and its own backends do not read it.
constexpr int hint_parameter = 1;
constexpr int32_t is_hadamard = 1;

struct transform_chain {
  tensor_id product;
  tensor_id stored = no_tensor; ///< SET_ROWS

  tensor_id last() const { return stored != no_tensor ? stored : product; }
};

tuned::hadamard describe_transforms(const dataflow &flow, std::span<const transform_chain> chains) {
  tuned::hadamard made;
  tuned::transformed_vectors *part = made.parts;
  for (const transform_chain &chain : chains) {
    const tensor_view &input = flow.source_view(chain.product, 1);
    *part++ = {.input = data_as<const float>(input),
               .size = input.extent[0],
               .count = input.rows(),
               .destination = flow[chain.last()].view,
               .destination_rows = chain.stored == no_tensor
                                       ? nullptr
                                       : data_as<const int64_t>(flow.source_view(chain.stored, 1))};
  }
  return made;
}

bool is_transform(const draft &steps, tensor_id node) {
  const dataflow &flow = steps.flow();
  if (!flow.is(node, "MUL_MAT") || flow[node].parameters.integer(hint_parameter) != is_hadamard)
    return false;
  const tensor_view &input = flow.source_view(node, 1);
  return steps.is_within_reach(node) && is_contiguous_f32(input) &&
         is_contiguous_f32(flow[node].view) && flow[node].view.extent == input.extent &&
         serves(describe_transforms(flow, std::array{transform_chain{node}}));
}

transform_chain chain_from(const draft &steps, tensor_id product) {
  const dataflow &flow = steps.flow();
  const tensor_id stored = steps.next(product, "SET_ROWS");
  if (stored == no_tensor || !steps.reads_all_of(stored, 0, product))
    return {product};
  const tensor_view &rows = flow.source_view(stored, 0);
  const transform_chain whole{product, stored};
  const bool stores = writes_token_rows(flow, stored, rows.extent[0], rows.rows()) &&
                      serves(describe_transforms(flow, std::array{whole}));
  return stores ? whole : transform_chain{product};
}

bool try_transforms(draft &steps, std::span<const transform_chain> chains) {
  fusion fused;
  for (const transform_chain &chain : chains) {
    fused.nodes.insert(fused.nodes.end(), {chain.product, chain.stored});
    fused.results.push_back({chain.last()});
  }
  std::erase(fused.nodes, no_tensor);
  if (!steps.make_room(fused))
    return false;
  steps.add(describe_transforms(steps.flow(), chains), std::move(fused.nodes));
  return true;
}

} // namespace

bool fuse_hadamard(draft &steps, tensor_id first) {
  if (!is_transform(steps, first))
    return false;
  const dataflow &flow = steps.flow();
  std::vector<transform_chain> chains;
  for (const tensor_id node : std::span(flow.order()).subspan(flow.position(first))) {
    if (chains.size() == tuned::hadamard::max_parts ||
        !(steps.is_done(node) || steps.is_within_reach(node)))
      break;
    if (is_transform(steps, node))
      chains.push_back(chain_from(steps, node));
  }
  for (; !chains.empty(); chains.pop_back())
    if (try_transforms(steps, chains))
      return true;
  return false;
}

} // namespace tandem::ggml
