// The nodes that one tuned projection stands for.
#pragma once

#include "plan/draft.hpp"

namespace tandem::ggml {

/// A MUL_MAT and what follows it, in this order. All but the product are optional.
struct product_chain {
  tensor_id product = no_tensor;
  tensor_id biased = no_tensor;  ///< ADD
  tensor_id rotated = no_tensor; ///< ROPE
  tensor_id summed = no_tensor;  ///< ADD
  tensor_id stored = no_tensor;  ///< SET_ROWS

  tensor_id bias = no_tensor;     ///< The other source of `biased`.
  tensor_id residual = no_tensor; ///< The other source of `summed`.
  tensor_id last = no_tensor;
};

struct projection_match {
  tensor_id norm = no_tensor;   ///< RMS_NORM
  tensor_id scaled = no_tensor; ///< MUL
  std::vector<product_chain> chains;
  tensor_id gated = no_tensor; ///< SWIGLU of two bare products
};

tuned::weight_matrix matrix_of(const tensor_view &weights);

/// With the addresses that the tensors have now.
tuned::projection describe_projection(const dataflow &flow, const projection_match &match);

fusion fusion_of(const projection_match &match);

/// The tensor that the projection reads its activations from.
tensor_id input_of(const dataflow &flow, const projection_match &match);

} // namespace tandem::ggml
