// Attention for any GPU, and for whatever the tuned kernels turn down.
#pragma once

#include "kernels/attention/generic.hpp"

namespace tandem::ggml {

struct tiled_attention {
  generic_attention op;
  float *partials; ///< Of `partial_bytes(op)`.
};

/// With few queries, groups share out the cache and leave partial results.
int64_t partial_bytes(const generic_attention &op);

void enqueue(const launcher &on, const tiled_attention &work);

} // namespace tandem::ggml
