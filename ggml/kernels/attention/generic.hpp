// Attention for any head size and cache format, which never stores the scores.
#pragma once

#include "format/tensor_view.hpp"
#include "kernels/attention/alibi.hpp"
#include "kernels/launcher.hpp"

namespace tandem::ggml {

/// Consecutive heads and sequences share keys and values. A wholly masked query gives zeros.
struct generic_attention {
  /// A query and its result lie in local memory.
  static constexpr int64_t max_head_size = 2048;

  tensor_view queries; ///< [key size, query, head, sequence], floats
  tensor_view keys;    ///< [key size, position, key head, sequence]
  tensor_view values;  ///< [value size, position, value head, sequence], with packed rows
  tensor_view mask;    ///< Optional; [position, query, head, sequence], tiled over the last two
  tensor_view sinks;   ///< Optional; for each head one more score, which has no value
  tensor_view output;  ///< [value size, head, query, sequence]
  float scale = 1;
  float soft_cap = 0; ///< Unless zero, a score s becomes soft_cap * tanh(s / soft_cap).
  alibi slopes;
  /// Optional; [position, sequence]: the row of the cache at each position. A negative one is
  /// masked.
  tensor_view cache_rows = {};

  int64_t positions() const { return cache_rows.data ? cache_rows.extent[0] : keys.extent[1]; }
  /// Negative if the position has no row.
  int64_t row_at(int64_t position, int64_t sequence) const {
    if (!cache_rows.data)
      return position;
    const int32_t row =
        *reinterpret_cast<const int32_t *>(cache_rows.address({position, sequence, 0, 0}));
    return row < keys.extent[1] ? row : -1;
  }
};

void enqueue_serial(sycl::queue &queue, const generic_attention &work);

} // namespace tandem::ggml
