// The patterns that the table in plan.cpp names. Each adds one step that starts with the node
// `first` and returns true, or changes nothing and returns false.
#pragma once

#include "plan/draft.hpp"

namespace tandem::ggml {

// fuse_projection.cpp

/// RMS_NORM and MUL, and all the products that read them.
bool fuse_normed_projection(draft &steps, tensor_id first);
/// MUL_MAT, and the others that read the same input.
bool fuse_shared_projection(draft &steps, tensor_id first);
/// One MUL_MAT.
bool fuse_single_projection(draft &steps, tensor_id first);

// fuse_attention.cpp

bool fuse_attention(draft &steps, tensor_id first);

// fuse_norm.cpp

/// Any norm, and the MUL by its weight.
bool fuse_weighted_norm(draft &steps, tensor_id first);

} // namespace tandem::ggml
