// Lets a router choose only within its best groups of experts.
#pragma once

#include "format/tensor_view.hpp"
#include "tile/stream.hpp"

namespace tandem::ggml::tuned {

/// A group's score is the sum of its two largest elements. The best groups are copied, and the
/// others filled. Both views are f32 [element, group, token] with packed rows, and do not overlap.
struct best_groups {
  static constexpr std::int64_t max_groups = 256;

  tensor_view input, output;
  std::uint32_t kept = 0;
  float filling = 0;
};

void enqueue(stream &stream, const best_groups &work, void *scratch);

} // namespace tandem::ggml::tuned
