// Activations times weight matrices, with what comes before and after in a transformer layer.
#pragma once

#include "kernels/tuned/rotation_terms.hpp"
#include "kernels/tuned/tile_layout.hpp"

#include <cstdint>

namespace tandem::ggml::tuned {

/// destination = rotate(weights * input + bias) + residual. Strides are elements between tokens.
struct product {
  weight_matrix weights; ///< in the tile layout when the projection runs
  const float *bias = nullptr;
  bool rotated = false;
  const float *residual = nullptr;
  std::int64_t residual_stride = 0;
  void *destination = nullptr;
  element_type destination_type = element_type::f32; ///< or f16
  std::int64_t destination_stride = 0;
  /// If given, a token's results go to the row of the destination that this names, as in SET_ROWS.
  const std::int64_t *destination_rows = nullptr;
};

/// MUL_MAT_ID. A token takes several routes, each through one matrix of a stack, and each route
/// gets a row of the destination. Such products have no bias, rotation or residual.
struct routing {
  const std::int32_t *choices = nullptr; ///< null if the products are not routed
  std::int64_t choice_stride = 0;
  std::int64_t routes_per_token = 1;
  std::int64_t experts = 1;
  bool has_input_per_route = false; ///< else a token's routes share one row
  /// The previous kernel has read the same choices, so they can be read before it ends.
  bool is_settled = false;
};

/// A destination may be exactly its own product's residual. Otherwise it overlaps no other
/// destination and nothing that is read, except the input where `may_overwrite_input` says so.
struct projection {
  static constexpr int max_products = 3;

  const float *input = nullptr; ///< aligned to 16 bytes, as is `norm_weight`
  std::int64_t input_stride = 0;
  std::int64_t tokens = 0;
  /// If given, each token's input is first divided by its root mean square and multiplied by this.
  const float *norm_weight = nullptr;
  float norm_epsilon = 0;

  int product_count = 0;
  product products[max_products];
  /// Two products of one type and size, of which only the weights are read, and the first one's
  /// destination: that gets silu(first) * second.
  bool gated = false;
  rotation rope; ///< for the products that are `rotated`
  routing routes;
  /// Projections that follow one another overlap best if every second one says so. No result
  /// changes.
  bool is_alternate = false;
};

/// These three read sizes, types and flags, and of pointers only their alignment.
bool serves(const projection &work, const device_facts &device);
bool may_overwrite_input(const projection &work, const device_facts &device);
std::int64_t scratch_bytes(const projection &work, const device_facts &device);

/// Only submits kernels, so it can be recorded. `scratch` is aligned to 256 bytes, and the next
/// step may use it again.
void enqueue(stream &stream, const projection &work, void *scratch);

} // namespace tandem::ggml::tuned
