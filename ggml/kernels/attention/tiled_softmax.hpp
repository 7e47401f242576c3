// The running softmax that the kernels of tiled attention share.
#pragma once

#include "kernels/attention/tiled.hpp"
#include "tile/element_access.hpp"

#include <limits>

namespace tandem::ggml {

inline constexpr float masked = -std::numeric_limits<float>::infinity();
inline constexpr float lowest = std::numeric_limits<float>::lowest();

/// Replaces each value by `change(value, row)`, through a single copy of that code.
template <int Rows, class Change> void change_each(float (&values)[Rows], Change change) {
#pragma nounroll
  for (int row = 0; row < Rows; ++row) {
    const float changed = change(values[0], row);
#pragma unroll
    for (int i = 1; i < Rows; ++i)
      values[i - 1] = values[i];
    values[Rows - 1] = changed;
  }
}

/// Caps the scaled products, and adds them to what the mask gave. The cache may hold anything where
/// that masks it, so such a product is dropped.
template <int Count>
void add_unless_masked(float soft_cap, float (&products)[Count], float (&scores)[Count]) {
  if (soft_cap != 0)
    change_each(products, [&](float each, int) { return soft_cap * sycl::tanh(each / soft_cap); });
#pragma unroll
  for (int i = 0; i < Count; ++i)
    scores[i] = scores[i] == masked ? masked : scores[i] + products[i];
}

/// `total` is the sum of exp(score - highest).
struct softmax_sum {
  float highest, total;

  /// What the weighted sum of the values is multiplied by.
  [[nodiscard]] float scale(const generic_attention &op, int64_t head) const {
    return scale(op.sinks.data ? load(op.sinks, {head, 0, 0, 0}) : masked);
  }
  [[nodiscard]] float scale(float sink) const {
    const float top = sycl::fmax(highest, sink), decay = sycl::native::exp(highest - top);
    const float all = total * decay + sycl::native::exp(sink - top);
    return all == 0 ? 0 : sycl::native::divide(decay, all);
  }
};

/// A slice's softmax_sum and weighted sum, for the row at [any, head, query, sequence].
inline float *partial_of(const tiled_attention &work, int64_t slices, const index4 &at,
                         int64_t slice) {
  const index4 &extent = work.op.output.extent;
  return work.partials +
         ((at[1] + extent[1] * (at[2] + extent[2] * at[3])) * slices + slice) * (2 + extent[0]);
}

} // namespace tandem::ggml
