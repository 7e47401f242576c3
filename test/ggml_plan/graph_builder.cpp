#include "graph_builder.hpp"

#include "plan/generic/selectors.hpp"
#include "plan/operation.hpp"

#include <algorithm>
#include <random>
#include <sstream>
#include <stdexcept>

namespace tandem::ggml::testing {
namespace {

constexpr int64_t cache_length = 256;
constexpr int64_t experts = 8;

tensor_view packed(element_type type, const index4 &extent, uint8_t *data) {
  const block_size block = block_of(type);
  const int64_t row = extent[0] / block.elements * block.bytes;
  return {data, type, extent, {block.bytes, row, row * extent[1], row * extent[1] * extent[2]}, {}};
}

uintptr_t padded_bytes(const tensor_view &view) {
  return (view.stride[3] * view.extent[3] + 255) / 256 * 256;
}

bool may_work_in_place(const tensor &node) {
  const std::string_view op = node.op ? node.op->name : "";
  return op == "ADD" || op == "MUL" || op == "RMS_NORM" || op == "SQR";
}

class node_placer {
public:
  node_placer(graph &work, unsigned seed)
      : m_graph(work), m_random(seed), m_last_use(work.tensors.size()) {
    for (const tensor_id id : work.nodes)
      for (const tensor_id source : work.tensors[id].sources)
        if (source != no_tensor)
          m_last_use[work.tensors[source].owner] = id;
  }

  void place(tensor_id id) {
    tensor &node = m_graph.tensors[id];
    if (node.owner != id) {
      node.view.data = m_graph.tensors[node.owner].view.data;
    } else {
      const tensor_id reused = reusable_source(id);
      node.view.data =
          reused != no_tensor ? m_graph.tensors[reused].view.data : free_place(node.view);
      m_live.push_back(id);
    }
    std::erase_if(m_live, [&](tensor_id live) { return dies_at(live, id); });
  }

private:
  bool dies_at(tensor_id value, tensor_id node) const {
    return m_last_use[value] == node && !m_graph.tensors[value].is_output;
  }

  tensor_id reusable_source(tensor_id id) {
    const tensor &node = m_graph.tensors[id];
    const tensor_id source = node.sources[m_random() % 2];
    const bool is_free = may_work_in_place(node) && std::ranges::count(m_live, source) != 0 &&
                         dies_at(source, id) &&
                         m_graph.tensors[source].view.extent == node.view.extent;
    return is_free ? source : no_tensor;
  }

  uint8_t *free_place(const tensor_view &view) {
    std::vector<byte_range> taken;
    std::vector<uintptr_t> places{uintptr_t{1} << 40};
    for (const tensor_id live : m_live) {
      const tensor_view &other = m_graph.tensors[live].view;
      taken.push_back(byte_range::at(other.data, padded_bytes(other)));
      places.push_back(taken.back().end);
    }
    std::erase_if(places, [&](uintptr_t place) {
      return std::ranges::any_of(taken, [&](const byte_range &bytes) {
        return bytes.overlaps({place, place + padded_bytes(view)});
      });
    });
    return made_up_address(places[m_random() % places.size()]);
  }

  graph &m_graph;
  std::mt19937 m_random;
  std::vector<tensor_id> m_last_use;
  std::vector<tensor_id> m_live;
};

} // namespace

uint8_t *made_up_address(uintptr_t number) { return std::bit_cast<uint8_t *>(number); }

tensor_id graph_builder::add(element_type type, const index4 &extent) {
  const auto id = static_cast<tensor_id>(m_graph.tensors.size());
  tensor &made = m_graph.tensors.emplace_back();
  made.view = packed(type, extent, nullptr);
  made.owner = id;
  return id;
}

tensor_id graph_builder::leaf(const index4 &extent, element_type type) {
  const tensor_id id = add(type, extent);
  (*this)[id].view.data = made_up_address(m_next_leaf);
  m_next_leaf += padded_bytes((*this)[id].view);
  return id;
}

tensor_id graph_builder::weight(const index4 &extent, element_type type) {
  const tensor_id id = leaf(extent, type);
  (*this)[id].is_weight = (*this)[id].may_pack = true;
  return id;
}

tensor_id graph_builder::node(std::string_view op, std::initializer_list<tensor_id> sources,
                              const index4 &extent) {
  const tensor_id id = add(element_type::f32, extent);
  (*this)[id].op = operation_named(op);
  std::ranges::copy(sources, (*this)[id].sources.begin());
  m_graph.nodes.push_back(id);
  return id;
}

tensor_id graph_builder::node(std::string_view op, std::initializer_list<tensor_id> sources) {
  const index4 extent = (*this)[*sources.begin()].view.extent;
  return node(op, sources, extent);
}

tensor_id graph_builder::view(std::string_view op, tensor_id source, tensor_view seen) {
  const tensor_id id = node(op, {source});
  (*this)[id].view = seen;
  (*this)[id].owner = (*this)[source].owner;
  return id;
}

tensor_id graph_builder::reshape(tensor_id source, const index4 &extent) {
  return view("RESHAPE", source, packed((*this)[source].view.type, extent, nullptr));
}

tensor_id graph_builder::part(tensor_id source, const index4 &extent, int64_t row_stride,
                              int64_t offset) {
  tensor_view seen = packed((*this)[source].view.type, extent, nullptr);
  seen.stride[1] = row_stride;
  const tensor_id id = view("VIEW", source, seen);
  m_offsets[id] = offset;
  return id;
}

tensor_id graph_builder::swap_middle_axes(tensor_id source) {
  tensor_view seen = (*this)[source].view;
  std::swap(seen.extent[1], seen.extent[2]);
  std::swap(seen.stride[1], seen.stride[2]);
  return view("PERMUTE", source, seen);
}

tensor_id graph_builder::set_rows(tensor_id cache, tensor_id rows) {
  const tensor_id indices = leaf({(*this)[rows].view.extent[1], 1, 1, 1}, element_type::i64);
  const tensor_id id = view("SET_ROWS", cache, (*this)[cache].view);
  std::ranges::copy(std::array{rows, indices, cache}, (*this)[id].sources.begin());
  return id;
}

tensor_id graph_builder::project(tensor_id input, int64_t rows) {
  const index4 extent = (*this)[input].view.extent;
  return node("MUL_MAT", {weight({extent[0], rows, 1, 1}, element_type::q4_k), input},
              {rows, extent[1], 1, 1});
}

tensor_id graph_builder::weighted_norm(tensor_id input) {
  return node("MUL", {node("RMS_NORM", {input}), weight({(*this)[input].view.extent[0], 1, 1, 1})});
}

tensor_id graph_builder::heads_of(tensor_id input, int64_t heads, tensor_id positions,
                                  const layer_options &options) {
  tensor_id value = project(input, heads * head_size);
  if (options.has_biases)
    value = node("ADD", {value, weight({heads * head_size, 1, 1, 1})});
  if (options.has_whole_norms && positions != no_tensor)
    value = weighted_norm(value);
  value = reshape(value, {head_size, heads, options.tokens, 1});
  if (positions == no_tensor)
    return value;
  value = node("ROPE", {options.has_head_norms ? weighted_norm(value) : value, positions});
  auto &words = (*this)[value].parameters.words;
  words[rope_parameter::rotated_size] = head_size;
  words[rope_parameter::frequency_base] = std::bit_cast<int32_t>(1e4F);
  words[rope_parameter::frequency_scale] = words[rope_parameter::attention_factor] =
      std::bit_cast<int32_t>(1.0F);
  return value;
}

tensor_id graph_builder::transformed(tensor_id heads, const layer_options &options) {
  if (!options.transforms_heads)
    return heads;
  const index4 extent = (*this)[heads].view.extent;
  const tensor_id product = node("MUL_MAT", {leaf({head_size, head_size, 1, 1}), heads}, extent);
  (*this)[product].parameters.words[1] = 1;
  return product;
}

// The nodes come in llama.cpp's order.
tensor_id graph_builder::llama_layer(tensor_id input, const layer_options &options) {
  constexpr int64_t heads = width / head_size;
  constexpr int64_t key_width = 2 * head_size;
  const int64_t tokens = options.tokens;
  const tensor_id positions = leaf({tokens, 1, 1, 1}, element_type::i32);
  const tensor_id normed = weighted_norm(input);
  const tensor_id queries = transformed(heads_of(normed, heads, positions, options), options);
  const tensor_id values = transformed(heads_of(normed, 2, no_tensor, options), options);
  const tensor_id keys = transformed(heads_of(normed, 2, positions, options), options);

  const tensor_id key_cache = leaf({key_width, cache_length, 1, 1}, options.cache);
  const tensor_id value_cache = leaf({key_width, cache_length, 1, 1}, options.cache);
  set_rows(key_cache, reshape(keys, {key_width, tokens, 1, 1}));
  if (options.transposes_values)
    set_rows(reshape(value_cache, {1, key_width * cache_length, 1, 1}),
             reshape(values, {1, key_width * tokens, 1, 1}));
  else
    set_rows(value_cache, reshape(values, {key_width, tokens, 1, 1}));

  const auto by_head = [&](tensor_id cache) {
    return swap_middle_axes(reshape(cache, {head_size, 2, cache_length, 1}));
  };
  const tensor_id attended =
      node("FLASH_ATTN_EXT",
           {swap_middle_axes(queries), by_head(key_cache), by_head(value_cache),
            leaf({cache_length, tokens, 1, 1}, element_type::f16)},
           {head_size, heads, tokens, 1});
  const tensor_id middle =
      node("ADD",
           {project(reshape(transformed(attended, options), {width, tokens, 1, 1}), width), input});
  const tensor_id inner = weighted_norm(middle);
  const tensor_id gated = node("SWIGLU", {project(inner, 3 * width), project(inner, 3 * width)});
  return node("ADD", {project(gated, width), middle});
}

tensor_id graph_builder::shares_of(tensor_id scores, tensor_id expert_ids,
                                   const mixture_options &options) {
  const int64_t tokens = (*this)[scores].view.extent[1];
  const index4 by_route{1, options.routes, tokens, 1};
  tensor_id shares =
      node("GET_ROWS", {reshape(scores, {1, experts, tokens, 1}), expert_ids}, by_route);
  if (options.normalises) {
    shares = reshape(shares, {options.routes, tokens, 1, 1});
    const tensor_id sum = node("CLAMP", {node("SUM_ROWS", {shares}, {1, tokens, 1, 1})});
    shares = reshape(node("DIV", {shares, sum}), by_route);
  }
  return options.scales ? node("SCALE", {shares}) : shares;
}

tensor_id graph_builder::mixture(tensor_id input, const mixture_options &options) {
  const int64_t tokens = (*this)[input].view.extent[1];
  const tensor_id normed = weighted_norm(input);
  const tensor_id logits =
      node("MUL_MAT", {weight({width, experts, 1, 1}), normed}, {experts, tokens, 1, 1});
  const tensor_id scores = node(options.scoring, {logits});
  if (options.scoring == "SOFT_MAX")
    (*this)[scores].parameters.words[0] = std::bit_cast<int32_t>(1.0F);
  const tensor_id ranking = node("ARGSORT", {scores});
  (*this)[ranking].view.type = element_type::i32;
  (*this)[ranking].parameters.words[0] = 1; // descending
  const tensor_id expert_ids = part(ranking, {options.routes, tokens, 1, 1}, 4 * experts, 0);
  const tensor_id shares = shares_of(scores, expert_ids, options);

  const auto apply = [&](tensor_id value) {
    return node("MUL_MAT_ID",
                {weight({width, width, experts, 1}, element_type::q4_k), value, expert_ids},
                {width, options.routes, tokens, 1});
  };
  const tensor_id routed = reshape(normed, {width, 1, tokens, 1});
  const tensor_id weighted =
      node("MUL", {apply(node("SWIGLU", {apply(routed), apply(routed)})), shares});
  const auto route = [&](int64_t which) {
    return part(weighted, {width, tokens, 1, 1}, 4 * width * options.routes, 4 * width * which);
  };
  tensor_id sum = route(0);
  for (int64_t which = 1; which < options.routes; ++which)
    sum = node("ADD", {sum, route(which)});
  return node("ADD", {sum, input});
}

tensor_id graph_builder::find(std::string_view op, int skip) const {
  for (const tensor_id id : m_graph.nodes)
    if (m_graph.tensors[id].op->name == op && skip-- == 0)
      return id;
  throw std::out_of_range("the graph has too few " + std::string(op));
}

graph graph_builder::finish(unsigned seed) const {
  graph work = m_graph;
  node_placer placer(work, seed);
  for (const tensor_id id : work.nodes) {
    placer.place(id);
    if (const auto offset = m_offsets.find(id); offset != m_offsets.end())
      work.tensors[id].view.data += offset->second;
    work.tensors[id].uses = 0;
    for (const tensor_id source : work.tensors[id].sources)
      if (source != no_tensor && work.tensors[source].op)
        ++work.tensors[source].uses;
  }
  return work;
}

plan_limits tuned_limits() {
  return {kernel_set::tuned, {132, 227 << 10}, made_up_address(uintptr_t{1} << 44)};
}

std::vector<std::string> summarise(const graph &work, const plan_limits &limits) {
  std::istringstream text(describe(make_plan(work, limits), work));
  std::vector<std::string> steps;
  std::string line;
  std::getline(text, line);
  while (std::getline(text, line)) {
    const size_t start = line.find(". ") + 2;
    steps.push_back(line.substr(start, line.find(" -> ") - start));
  }
  return steps;
}

} // namespace tandem::ggml::testing
