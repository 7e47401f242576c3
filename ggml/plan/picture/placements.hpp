// How each kind of node finds its place in a workspace. Each `place_` function completes the node.
// One that returns a bool may decline instead.
#pragma once

#include "plan/operation.hpp"
#include "plan/picture/workspace.hpp"

namespace tandem::ggml::picture {

// picture_plan.cpp

/// Adds the general kernels of an op, for operands that are stored.
void add_general(workspace &space, const operation *op, const op_parameters &parameters,
                 std::span<const placed> sources, const placed &output,
                 const std::vector<tensor_id> &nodes);

// place_rows.cpp

/// An op on single elements joins the step that computes its source, if it can.
void place_pointwise(workspace &space, tensor_id node);
bool place_norm(workspace &space, tensor_id node);
/// CONT only renames its source.
bool place_contiguous(workspace &space, tensor_id node);
bool place_concatenation(workspace &space, tensor_id node);

// place_products.cpp

/// CONV_2D, or IM2COL and MUL_MAT; perhaps of an UPSCALE. Empty unless they end with `last`.
std::vector<tensor_id> match_convolution(const workspace &space, tensor_id last);
void place_convolution(workspace &space, const std::vector<tensor_id> &nodes);
bool place_product(workspace &space, tensor_id node);

// place_attention.cpp

/// MUL_MAT, SCALE, ADD, SOFT_MAX and MUL_MAT, or FLASH_ATTN_EXT and the casts of its keys and
/// values. Empty unless they end with `last`.
std::vector<tensor_id> match_attention(const workspace &space, tensor_id last);
void place_attention(workspace &space, const std::vector<tensor_id> &nodes);

/// The origin of a node's source, if it is this op, nobody else needs it, and the source is all of
/// it in order. Otherwise `no_tensor`.
inline tensor_id private_origin(const workspace &space, tensor_id node, int slot,
                                std::string_view op) {
  const tensor_id origin = space.values.origin(node, slot);
  const bool is_private =
      space.flow.is(origin, op) && space.values.sole_reader(origin) == node &&
      have_same_elements(space.flow[origin].view, space.flow.source_view(node, slot));
  return is_private ? origin : no_tensor;
}

/// The same, if it also has its shape.
inline tensor_id unshaped_origin(const workspace &space, tensor_id node, int slot,
                                 std::string_view op) {
  const tensor_id origin = private_origin(space, node, slot, op);
  const bool is_same = origin != no_tensor &&
                       space.flow[origin].view.extent == space.flow.source_view(node, slot).extent;
  return is_same ? origin : no_tensor;
}

} // namespace tandem::ggml::picture
