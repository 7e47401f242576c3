// The RMS norm of each query or key head, and the rotation that follows it.
#pragma once

#include "kernels/tuned/rotation_terms.hpp"
#include "kernels/tuned/stream.hpp"

#include <cstdint>

namespace tandem::ggml::tuned {

/// A token's heads are contiguous. The destination may be exactly the input.
struct normed_heads {
  const float *input = nullptr;
  std::int64_t input_stride = 0;
  std::int64_t heads = 0;
  const float *weight = nullptr; ///< the same for all heads
  float epsilon = 0;
  void *destination = nullptr;
  bool stores_halves = false;
  std::int64_t destination_stride = 0;
  /// If given, a token's results go to the row of the destination that this names, as in SET_ROWS.
  const std::int64_t *destination_rows = nullptr;
};

struct head_norms {
  normed_heads parts[2]; ///< the second may have no heads
  std::int64_t tokens = 0;
  rotation rope;
};

bool serves(const head_norms &work);
void enqueue(stream &stream, const head_norms &work, void *scratch);

} // namespace tandem::ggml::tuned
