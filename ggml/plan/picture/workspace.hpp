// A plan in the making whose results all lie in its own scratch memory.
//
// Nothing there is ever overwritten while it is needed, so a step can wait until something reads
// its result. Until then, the nodes that follow may join it.
#pragma once

#include "plan/picture/strides.hpp"
#include "plan/picture/versions.hpp"
#include "plan/plan.hpp"

#include <deque>
#include <map>
#include <span>

namespace tandem::ggml::picture {

/// An allocation of scratch memory.
using block_id = int;
constexpr block_id host_memory = -1;

struct placed {
  tensor_view view;
  block_id block = host_memory;
};

struct unsettled_step {
  kernel work;
  std::vector<tensor_id> nodes;
  std::vector<block_id> blocks; ///< All that it reads or writes.
};

/// A step that waits, and the matrix that it will write.
struct waiting_step : unsettled_step {
  dense::float_matrix result;

  /// Whether the view is all of the result, with the first axis of the order as its columns.
  bool writes(const tensor_view &view, const axis_order &order) const;
};

/// A matrix as a product reads it.
struct halves {
  placed rows, scales;
};

/// Addresses depend on how long each block is needed, which is known only at the end. So a graph is
/// placed twice: first without `offsets`, and then with those that `pack_blocks` gave.
class workspace {
public:
  workspace(const dataflow &flow, const versions &values, const plan_limits &limits,
            std::span<const int64_t> offsets);

  const dataflow &flow;
  const versions &values;
  const plan_limits &limits;
  /// By the tensor and its axis of columns, for products that share an input.
  std::map<std::pair<tensor_id, int>, halves> shared_halves;

  placed allocate(element_type type, const index4 &extent, const axis_order &order = natural_order);

  /// Where a tensor's elements are, or will be once they are stored.
  placed locate(tensor_id id);
  /// Adds the step that the block waits for, if any.
  placed stored(const placed &value);
  /// Stored, and with the strides that the host gave the tensor.
  placed in_host_layout(tensor_id id);
  placed copy_of(const placed &value, element_type type, const axis_order &order);
  void copy(const placed &from, const placed &to);

  /// Null if the block is stored.
  waiting_step *waiting_for(const placed &value);
  /// How many reads of the block are still to come.
  int reads_of(const placed &value) const { return m_blocks[value.block].reads; }

  /// The node that steps without nodes of their own are put down to.
  void begin(tensor_id node) { m_current = node; }
  void add(unsettled_step step);
  void defer(const placed &result, waiting_step step);
  void tile(const tuned::weight_matrix &matrix) { m_plan.tiled_weights.push_back(matrix); }
  /// The nodes are done with their sources, and the last one has this result.
  void complete(const std::vector<tensor_id> &nodes, const placed &result);
  bool is_complete(tensor_id node) const { return m_results[node].view.data != nullptr; }

  /// Offsets at which no two blocks overlap while both are needed.
  std::vector<int64_t> pack_blocks() const;
  plan finish() &&;

private:
  struct block {
    int64_t bytes = 0;
    int first_step = -1, last_step = -1;
    int reads = 0;
    std::optional<waiting_step> waiting = std::nullopt;
  };

  void count_reads(tensor_id node, int change);
  void make_contiguous(tensor_id node);

  std::span<const int64_t> m_offsets;
  std::deque<block> m_blocks;
  std::vector<placed> m_results; // by node
  std::vector<int> m_reads_left;
  tensor_id m_current = no_tensor;
  plan m_plan;
};

} // namespace tandem::ggml::picture
