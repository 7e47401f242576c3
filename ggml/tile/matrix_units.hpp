// Whether a device's matrix units can serve the portable kernels.
#pragma once

#include "tile/stream.hpp"

namespace tandem::ggml::tuned {

/// Whether this build has code for them, with sub-groups of `lanes`.
bool has_product_code(const sycl::device &device, std::uint32_t lanes);

/// Runs a product whose answer is known, and throws what went wrong. A driver may offer matrix
/// units that it cannot compile for, or lay out their tiles in a way of its own.
void try_matrix_units(sycl::queue &queue, std::uint32_t lanes);

} // namespace tandem::ggml::tuned
