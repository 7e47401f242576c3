#include "plan/fusions.hpp"
#include "plan/projection_match.hpp"
#include "plan/token_rows.hpp"

#include <algorithm>

namespace tandem::ggml {
namespace {

/// What may follow the products.
struct epilogues {
  bool gate, bias, rope, residual, store;
};

// From the most to the least, for when the kernels or the guards turn one down.
constexpr epilogues epilogue_choices[] = {
    {true, true, true, true, true},     {false, true, false, true, true},
    {false, true, true, true, false},   {false, true, false, true, false},
    {false, true, false, false, false}, {false, false, false, false, false},
};

bool has_tileable_operands(const draft &steps, tensor_id node) {
  const dataflow &flow = steps.flow();
  const tensor &weights = flow[flow[node].sources[0]];
  return steps.is_within_reach(node) && weights.may_tile && weights.view.elements() != 0 &&
         is_contiguous(weights.view) && tuned::can_tile(matrix_of(weights.view)) &&
         holds_rows(flow.source_view(node, 1)) && holds_rows(flow[node].view);
}

bool is_tileable_product(const draft &steps, tensor_id node) {
  const tensor_view &weights = steps.flow().source_view(node, 0);
  return steps.flow().is(node, "MUL_MAT") && weights.rows() == weights.extent[1] &&
         has_tileable_operands(steps, node);
}

bool is_tileable_routed_product(const draft &steps, tensor_id node) {
  const dataflow &flow = steps.flow();
  const tensor_view &choices = flow.source_view(node, 2);
  const int64_t inputs = flow.source_view(node, 1).extent[1];
  return flow.is(node, "MUL_MAT_ID") && has_packed_rows(choices) &&
         (inputs == 1 || inputs == choices.extent[0]) && has_tileable_operands(steps, node);
}

/// Follows one product's result for as long as the kernel can.
class chain_walk {
public:
  chain_walk(const draft &steps, tensor_id product)
      : m_steps(steps), m_flow(steps.flow()), m_width(m_flow[product].view.extent[0]),
        m_tokens(m_flow[product].view.rows()), m_chain{.product = product, .last = product} {}

  const product_chain &chain() const { return m_chain; }

  void take_bias() {
    const tensor_id bias = next_addend();
    // With one token a residual has the shape of a bias, but it alone may be overwritten.
    if (bias == no_tensor || !is_vector(m_flow[bias].view, element_type::f32, m_width) ||
        m_flow[next("ADD")].view.extent[0] != m_width || (m_tokens == 1 && !m_flow[bias].is_weight))
      return;
    m_chain.bias = bias;
    m_chain.last = m_chain.biased = next("ADD");
  }

  /// A projection has one rotation, so this must be like any `earlier` one.
  void take_rope(tensor_id earlier) {
    const tensor_id rope = next("ROPE");
    if (rope == no_tensor || !m_steps.reads_all_of(rope, 0, m_chain.last))
      return;
    if (is_rotation_of(m_flow, rope, m_width, m_tokens) &&
        (earlier == no_tensor || rotate_alike(m_flow[earlier], m_flow[rope])))
      m_chain.last = m_chain.rotated = rope;
  }

  void take_residual() {
    const tensor_id residual = next_addend();
    if (residual == no_tensor || !holds_tokens(m_flow[residual].view, m_width, m_tokens))
      return;
    m_chain.residual = residual;
    m_chain.last = m_chain.summed = next("ADD");
  }

  void take_store() {
    const tensor_id store = next("SET_ROWS");
    if (store == no_tensor || !m_steps.reads_all_of(store, 0, m_chain.last))
      return;
    if (is_store_of(m_flow, store, m_width, m_tokens))
      m_chain.last = m_chain.stored = store;
  }

private:
  tensor_id next(std::string_view op) const { return m_steps.next(m_chain.last, op); }

  /// If an ADD comes next and keeps the size, its other source.
  tensor_id next_addend() const {
    const tensor_id sum = next("ADD");
    if (sum == no_tensor || !holds_tokens(m_flow[sum].view, m_width, m_tokens))
      return no_tensor;
    for (const int slot : {0, 1})
      if (m_steps.reads_all_of(sum, slot, m_chain.last))
        return m_flow[sum].sources[1 - slot];
    return no_tensor;
  }

  const draft &m_steps;
  const dataflow &m_flow;
  int64_t m_width;
  int64_t m_tokens;
  product_chain m_chain;
};

bool match_gate(const draft &steps, std::span<const tensor_id> products, projection_match &match) {
  const dataflow &flow = steps.flow();
  const tensor_id gated = steps.sole_reader(products[0]);
  if (products.size() != 2 || !flow.is(gated, "SWIGLU") ||
      steps.sole_reader(products[1]) != gated || !holds_rows(flow[gated].view))
    return false;
  const tensor_id gate = flow[gated].sources[0];
  const tensor_id up = flow[gated].sources[1];
  if (!std::ranges::is_permutation(std::array{gate, up}, products) ||
      flow.source_view(gate, 0).type != flow.source_view(up, 0).type)
    return false;
  match.gated = gated;
  match.chains = {{.product = gate, .last = gate}, {.product = up, .last = up}};
  return true;
}

void match_chains(const draft &steps, std::span<const tensor_id> products, const epilogues &allowed,
                  projection_match &match) {
  tensor_id rope = no_tensor;
  for (const tensor_id product : products) {
    chain_walk walk(steps, product);
    if (allowed.bias)
      walk.take_bias();
    if (allowed.rope)
      walk.take_rope(rope);
    if (allowed.residual)
      walk.take_residual();
    if (allowed.store)
      walk.take_store();
    match.chains.push_back(walk.chain());
    rope = std::max(rope, walk.chain().rotated);
  }
}

// Chains that meet, as in the sum of two products, would each read what the other never stores.
bool are_independent(const dataflow &flow, const projection_match &match, const fusion &fused) {
  const auto is_fused = [&](tensor_id id) {
    return id != no_tensor && std::ranges::count(fused.nodes, flow[id].owner) != 0;
  };
  return std::ranges::none_of(match.chains, [&](const product_chain &chain) {
    return is_fused(chain.bias) || is_fused(chain.residual);
  });
}

bool try_projection(draft &steps, const projection_match &match) {
  const dataflow &flow = steps.flow();
  const tuned::device_facts &device = steps.limits().device;
  fusion fused = fusion_of(match);
  tuned::projection work = describe_projection(flow, match);
  if (!are_independent(flow, match, fused) || !serves(work, device))
    return false;

  // What is allowed for a tensor in one role does not hold if it has a second.
  const tensor_id input = input_of(flow, match);
  for (fusion::result &result : fused.results)
    if (result.may_replace == input ||
        std::ranges::count(match.chains, result.may_replace, &product_chain::residual) > 1)
      result.may_replace = no_tensor;
  if (may_overwrite_input(work, device) &&
      std::ranges::count(match.chains, input, &product_chain::residual) == 0)
    fused.consumed = input;
  if (!steps.make_room(fused))
    return false;

  work = describe_projection(flow, match);
  const auto *previous = std::get_if<tuned::projection>(steps.previous_step());
  work.is_alternate = previous && !previous->is_alternate;
  work.routes.is_settled = previous && previous->routes.choices == work.routes.choices;
  steps.add(work, std::move(fused.nodes), scratch_bytes(work, device));
  return true;
}

bool fuse_products(draft &steps, const projection_match &prologue,
                   std::span<const tensor_id> products) {
  return std::ranges::any_of(epilogue_choices, [&](const epilogues &allowed) {
    projection_match match = prologue;
    if (!allowed.gate || !match_gate(steps, products, match))
      match_chains(steps, products, allowed, match);
    return try_projection(steps, match);
  });
}

} // namespace

bool fuse_normed_projection(draft &steps, tensor_id first) {
  const dataflow &flow = steps.flow();
  const tensor_view &input = flow.source_view(first, 0);
  const tensor_id scaled = steps.sole_reader(first);
  if (!flow.is(scaled, "MUL") || flow[scaled].sources[0] != first || !flow.is_private(scaled) ||
      !holds_rows(input) ||
      !is_vector(flow.source_view(scaled, 1), element_type::f32, input.extent[0]))
    return false;

  const std::span<const tensor_id> products = flow.readers(scaled);
  const auto projects = [&](tensor_id reader) {
    return is_tileable_product(steps, reader) && steps.reads_all_of(reader, 1, scaled) &&
           flow.source_view(reader, 1).extent[0] == input.extent[0];
  };
  return !products.empty() && products.size() <= tuned::projection::max_products &&
         std::ranges::all_of(products, projects) &&
         fuse_products(steps, {.norm = first, .scaled = scaled, .chains = {}}, products);
}

bool fuse_shared_projection(draft &steps, tensor_id first) {
  const dataflow &flow = steps.flow();
  const tensor_id input = flow[first].sources[1];
  std::vector<tensor_id> products;
  for (const tensor_id reader : flow.readers(input))
    if (products.size() < tuned::projection::max_products && flow[reader].sources[1] == input &&
        is_tileable_product(steps, reader))
      products.push_back(reader);
  return products.size() > 1 && products[0] == first && fuse_products(steps, {}, products);
}

bool fuse_single_projection(draft &steps, tensor_id first) {
  return is_tileable_product(steps, first) && fuse_products(steps, {}, {&first, 1});
}

bool fuse_routed_projection(draft &steps, tensor_id first) {
  const dataflow &flow = steps.flow();
  if (!is_tileable_routed_product(steps, first))
    return false;
  for (const tensor_id second : flow.readers(flow[first].sources[1])) {
    projection_match match;
    if (second != first && is_tileable_routed_product(steps, second) &&
        flow[second].sources[1] == flow[first].sources[1] &&
        flow[second].sources[2] == flow[first].sources[2] &&
        match_gate(steps, std::array{first, second}, match) && try_projection(steps, match))
      return true;
  }
  return try_projection(steps, {.chains = {{.product = first, .last = first}}});
}

} // namespace tandem::ggml
