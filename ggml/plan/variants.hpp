// The steps that a model would take with other numbers of tokens. They never run: recording them
// has their kernels compiled while the model starts, and not in the middle of serving.
#pragma once

#include "plan/plan.hpp"

#include <set>

namespace tandem::ggml {

/// Whether the graph reads weights and updates a cache. Its model will see batches of many sizes.
bool serves_sequences(const graph &work);

class variant_finder {
public:
  /// Leaves out what it has given before. Different lists mostly need different kernels.
  std::vector<std::vector<step>> find_new(const plan &made, const plan_limits &limits);

private:
  std::set<std::vector<int64_t>> m_seen;
};

} // namespace tandem::ggml
