// Builds graphs as ggml would, with made-up addresses.
#pragma once

#include "plan/plan.hpp"

#include <initializer_list>
#include <map>
#include <string_view>

namespace tandem::ggml::testing {

struct layer_options {
  int64_t tokens = 1;
  bool has_biases = false;
  bool has_head_norms = false;
  bool has_whole_norms = false;   ///< Of all the heads of queries, and of keys, as one row.
  bool transposes_values = false; ///< As llama.cpp does without flash attention.
  element_type cache = element_type::f16;
  bool transforms_heads = false; ///< As llama.cpp does for a quantised cache.
};

struct mixture_options {
  int64_t routes = 3;
  std::string_view scoring = "SOFT_MAX";
  bool normalises = true;
  bool scales = false;
};

class graph_builder {
public:
  static constexpr int64_t width = 256;
  static constexpr int64_t head_size = 64;

  tensor &operator[](tensor_id id) { return m_graph.tensors[id]; }

  /// Lies in memory that is never reused.
  tensor_id leaf(const index4 &extent, element_type type = element_type::f32);
  tensor_id weight(const index4 &extent, element_type type = element_type::f32);
  tensor_id node(std::string_view op, std::initializer_list<tensor_id> sources,
                 const index4 &extent);
  /// With the shape of its first source.
  tensor_id node(std::string_view op, std::initializer_list<tensor_id> sources);
  tensor_id reshape(tensor_id source, const index4 &extent);
  /// In bytes.
  tensor_id part(tensor_id source, const index4 &extent, int64_t row_stride, int64_t offset);
  tensor_id swap_middle_axes(tensor_id source);
  tensor_id set_rows(tensor_id cache, tensor_id rows);
  /// Multiplies by a new Q4_K weight.
  tensor_id project(tensor_id input, int64_t rows);
  tensor_id weighted_norm(tensor_id input);
  tensor_id llama_layer(tensor_id input, const layer_options &options);
  /// A feed-forward network of eight experts, with its norm and residual.
  tensor_id mixture(tensor_id input, const mixture_options &options = {});
  /// The node that is the op's `skip + 1`th.
  tensor_id find(std::string_view op, int skip = 0) const;

  /// Counts uses, and places the nodes in memory that is reused as early as ggml may reuse it. The
  /// seed chooses among the free places, and whether to compute in place.
  graph finish(unsigned seed = 0) const;

private:
  tensor_id add(element_type type, const index4 &extent);
  tensor_id view(std::string_view op, tensor_id source, tensor_view seen);
  tensor_id transformed(tensor_id heads, const layer_options &options);
  tensor_id shares_of(tensor_id scores, tensor_id expert_ids, const mixture_options &options);
  tensor_id heads_of(tensor_id input, int64_t heads, tensor_id positions,
                     const layer_options &options);

  graph m_graph;
  std::map<tensor_id, int64_t> m_offsets; ///< Of views into their owners.
  uintptr_t m_next_leaf = uintptr_t{1} << 32;
};

uint8_t *made_up_address(uintptr_t number);

/// For a device with tensor cores.
plan_limits tuned_limits();

/// Each step as its family and ops: "matmul: MUL_MAT ADD".
std::vector<std::string> summarise(const graph &work, const plan_limits &limits = tuned_limits());

} // namespace tandem::ggml::testing
