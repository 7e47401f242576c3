// A graph with its views dropped: which nodes compute, and who reads their results.
#pragma once

#include "plan/graph.hpp"

#include <span>
#include <string_view>
#include <vector>

namespace tandem::ggml {

class dataflow {
public:
  /// Borrows the graph, whose addresses `move` changes.
  explicit dataflow(graph &work);

  const graph &source_graph() const { return m_graph; }
  const tensor &operator[](tensor_id id) const { return m_graph.tensors[id]; }
  /// Null data if the slot is empty.
  const tensor_view &source_view(tensor_id node, int slot) const;
  bool is(tensor_id id, std::string_view op) const;

  /// The nodes that have something to compute, in order.
  const std::vector<tensor_id> &order() const { return m_order; }
  /// A node's place in `order`, or -1.
  int position(tensor_id id) const { return m_facts[id].position; }

  /// The nodes that read the tensor's memory, directly or through views, once for each source.
  std::span<const tensor_id> readers(tensor_id id) const;

  /// Whether the tensor owns its memory, is computed here and is seen by nobody but `readers`.
  /// Then it may be kept elsewhere, or never be stored at all.
  bool is_private(tensor_id id) const;

  /// The position of the last node that touches a tensor's memory.
  int last_use(tensor_id id) const;

  /// Gives a private tensor, and all views of it, another address.
  void move(tensor_id id, uint8_t *address);

private:
  struct facts {
    int position = -1;
    int uses = 0;
    int first_reader = 0;
    int reader_count = 0;
    tensor_id next_alias = no_tensor;
    bool escapes = false;
  };

  void list_readers();

  graph &m_graph;
  std::vector<facts> m_facts;
  std::vector<tensor_id> m_order;
  std::vector<tensor_id> m_readers;
};

} // namespace tandem::ggml
