// Attention for any GPU, and for whatever the tuned kernels turn down.
#pragma once

#include "kernels/attention/generic.hpp"
#include "program/head_prologue.hpp"

namespace tandem::ggml {

struct tiled_attention {
  generic_attention op;
  float *partials; ///< Of `partial_bytes(op)`.
};

/// With few queries, groups share out the cache and leave partial results.
int64_t partial_bytes(const generic_attention &op);

/// Only what suits single rows may have a prologue.
void enqueue(const launcher &on, const tiled_attention &work, const head_prologue &prologue = {});

} // namespace tandem::ggml
