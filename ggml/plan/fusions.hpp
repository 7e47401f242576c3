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
/// MUL_MAT_ID, and perhaps a second one and the SWIGLU of both.
bool fuse_routed_projection(draft &steps, tensor_id first);

// fuse_heads.cpp

/// RMS_NORM, MUL, ROPE and perhaps SET_ROWS, for queries and keys together.
bool fuse_head_norms(draft &steps, tensor_id first);

// fuse_hadamard.cpp

/// Products with a Hadamard matrix, and the SET_ROWS that quantise their results.
bool fuse_hadamard(draft &steps, tensor_id first);

// fuse_router.cpp

/// RMS_NORM and MUL, and the choice of experts and their shares that follows.
bool fuse_router(draft &steps, tensor_id first);

// fuse_mix.cpp

/// The MUL of experts' results by their shares, the ADDs that sum them, and a residual's.
bool fuse_expert_mix(draft &steps, tensor_id first);

// fuse_attention.cpp

bool fuse_attention(draft &steps, tensor_id first);

// fuse_norm.cpp

/// Any norm, and the MUL by its weight.
bool fuse_weighted_norm(draft &steps, tensor_id first);

} // namespace tandem::ggml
