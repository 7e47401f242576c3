// Chooses a projection's kernel and launch shape from its sizes and the device's.
#pragma once

#include "kernels/tuned/launches.hpp"

#include <optional>

namespace tandem::ggml::tuned {

/// Nothing if the tokens are too many, or their input does not fit local memory.
std::optional<mat_vec_shape> choose_mat_vec(const product_set &products, std::uint32_t tile_bytes,
                                            const device_facts &device);

/// The device has at least the local memory of the narrowest shape.
mat_mat_shape choose_mat_mat(const product_set &products, const device_facts &device);

} // namespace tandem::ggml::tuned
