// Turns nodes into tasks, in the host's order.
//
// An anchor, such as a matmul, gets a task at once, with its result in a block in the layout that
// its kernel likes. A node that a row program can compute may wait instead, and become part of the
// expressions of its readers.
#pragma once

#include "plan/rewrite.hpp"

#include <map>
#include <tuple>

namespace tandem::ggml {

/// Where a value's elements are.
struct location {
  /// Some of the places of each row, which have a block of their own.
  struct piece {
    int64_t first, end;
    tensor_view view; ///< As if it had the whole rows.
  };

  /// Without data while the value waits, and then only a wish for its layout.
  tensor_view view;
  int64_t row_length = 0;
  std::vector<piece> pieces = {};

  [[nodiscard]] bool is_stored() const { return view.data || !pieces.empty(); }
  /// The value as it lies around a place.
  [[nodiscard]] const tensor_view &around(int64_t place) const;
};

/// A matrix as an `f16_matmul` reads it.
struct f16_operand {
  tensor_view rows;
  float *scales = nullptr;
};

class lowering {
public:
  /// Borrows all four. It adds to the plan's lists of weights.
  lowering(const value_graph &flow, const composites &groups, const plan_limits &limits,
           plan &made);

  const value_graph &flow;
  const composites &groups;
  const plan_limits &limits;
  task_list tasks;

  /// What has been made of operands, for other nodes that want the same.
  using operand_key = std::tuple<tensor_id, tensor_id, int>;
  std::map<operand_key, f16_operand> f16_operands;
  std::map<operand_key, tensor_view> copies;

  void run();

  const location &location_of(tensor_id node) const { return m_locations[node]; }
  /// The key under which something made of the operand now stays valid.
  operand_key key_of(const operand &source, int variant) const;

  tensor_view allocate(element_type type, const index4 &extent,
                       const axis_order &order = natural_order);
  /// Without nodes, it is put down to the present one.
  void add(task_work work, std::vector<tensor_id> nodes = {});
  void pack(const tuned::weight_matrix &matrix) { m_plan.packed_weights.push_back(matrix); }

  /// Adds the tasks of a value that has waited.
  void store(tensor_id node);
  /// An operand's elements, with any strides.
  tensor_view stored(const operand &source);
  /// The same with the host's strides, or else contiguous.
  tensor_view in_host_layout(const operand &source);
  /// Where the operand's elements are or would be. Nothing if strides cannot say.
  std::optional<tensor_view> peek(const operand &source) const;

  void copy(const tensor_view &from, const tensor_view &to);
  tensor_view copy_of(const tensor_view &from, element_type type,
                      const axis_order &order = natural_order);

  /// Tasks have left the node's result there.
  void complete(tensor_id node, location result);
  void add_generic(tensor_id node);

private:
  void lower(tensor_id node);
  bool rename(tensor_id node);
  axis_order wished_order(tensor_id node) const;

  plan &m_plan;
  std::vector<location> m_locations;
  std::vector<bool> m_waits;
  tensor_id m_current = no_tensor;
};

// lower_rows.cpp

/// Whether a row program can compute the node.
bool is_row_node(const value_graph &flow, const composites &groups, tensor_id node);
/// For each node, whether it is better computed by its readers than stored.
std::vector<bool> choose_waiting(const value_graph &flow, const composites &groups);

// epilogue_forecast.cpp

/// Whether a row node had better not wait, so that it or its reader can join a matmul.
bool ends_expression(const value_graph &flow, const composites &groups, tensor_id node);

// compile_rows.cpp. These add no task that writes the destination if they return false.

bool store_rows(lowering &state, tensor_id node, const tensor_view &destination);
bool store_rows(lowering &state, const operand &source, const tensor_view &destination);

// lower_matmul.cpp, lower_attention.cpp and lower_images.cpp. Each completes the node, or declines.

bool lower_matmul(lowering &state, tensor_id node);
bool lower_attention(lowering &state, tensor_id node);
void lower_best_groups(lowering &state, tensor_id scatter);
bool lower_scan(lowering &state, tensor_id node);
bool lower_f16_matmul(lowering &state, tensor_id node);
bool lower_convolution(lowering &state, tensor_id node);
bool lower_group_norm(lowering &state, tensor_id node);

/// Whether a matmul may not round its operands to f16.
bool asks_for_f32(const value_graph &flow, tensor_id matmul);

/// The stretches of each row of `row_length` that the value's readers need, if there are several
/// and none overlap.
std::vector<location::piece> pieces_read(const value_graph &flow, tensor_id node,
                                         int64_t row_length);

} // namespace tandem::ggml
