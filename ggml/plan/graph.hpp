// The planner's input: a ggml graph in our own terms, which no version of ggml changes.
#pragma once

#include "format/tensor_view.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace tandem::ggml {

struct operation;

/// An index into `graph::tensors`.
using tensor_id = int;
constexpr tensor_id no_tensor = -1;

constexpr int max_sources = 7;

/// ggml's `op_params`.
struct op_parameters {
  std::array<int32_t, 16> words{};

  int32_t integer(int index) const { return words[index]; }
  float real(int index) const { return std::bit_cast<float>(words[index]); }
  friend bool operator==(const op_parameters &, const op_parameters &) = default;
};

struct tensor {
  tensor_view view;
  const char *name = "";         ///< Only for printing.
  const operation *op = nullptr; ///< Null unless the tensor is one of the graph's nodes.
  op_parameters parameters;
  std::array<tensor_id, max_sources> sources{no_tensor, no_tensor, no_tensor, no_tensor,
                                             no_tensor, no_tensor, no_tensor};
  /// The tensor whose memory this one lies in: itself, unless it is a view or computed in place.
  tensor_id owner = no_tensor;
  /// How often it is a source in the host's whole graph, of which ours may be a part. -1 if
  /// unknown.
  int uses = -1;
  bool is_output = false;
  bool is_weight = false;   ///< Its buffer is marked as holding weights.
  bool may_pack = false;    ///< It is a whole weight, and free to take the packed layout.
  bool is_unmarked = false; ///< Its buffer has no stated use.
  /// How far the address that the host knows lies beyond `view.data`.
  intptr_t host_offset = 0;
};

struct graph {
  std::vector<tensor> tensors;
  std::vector<tensor_id> nodes; ///< In the host's order, for which it has laid out memory.
  /// The memory of the tensors that a plan keeps elsewhere is real, and free for its own use.
  bool lends_memory = true;
};

/// For each tensor, how often it is a source in this graph.
std::vector<int> count_reads(const graph &work);

/// Equal for two graphs only if one plan serves both. It covers addresses, and not names.
uint64_t fingerprint(const graph &work);

} // namespace tandem::ggml
