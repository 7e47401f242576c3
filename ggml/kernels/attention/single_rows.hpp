// Attention of a few queries on a short F16 cache, where latency counts for more than bytes do.
#pragma once

#include "kernels/attention/tiled.hpp"

namespace tandem::ggml {

bool suits_single_rows(const generic_attention &op, const tuned::device_facts &device);
bool single_rows_take_prologue(const generic_attention &op);

/// Returns into how many slices it has cut the cache. One leaves no partial results.
int64_t attend_single_rows(const launcher &on, const tiled_attention &work,
                           const head_prologue &prologue, int64_t most_slices);

} // namespace tandem::ggml
