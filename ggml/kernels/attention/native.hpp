// Tiled attention of many rows in f16, on the matrix units of any vendor.
#pragma once

#include "kernels/attention/tiled.hpp"
#include "kernels/attention/tiled_shape.hpp"

namespace tandem::ggml {

bool suits_matrix_units(const generic_attention &op, const tiled_shape &shape);

/// Leaves partial results if the shape has several slices.
void attend_natively(const launcher &on, const tiled_attention &work, const tiled_shape &shape);

} // namespace tandem::ggml
