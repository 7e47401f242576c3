// Chooses a projection's kernel and launch shape from its sizes and the device's.
#pragma once

#include "kernels/tuned/launches.hpp"

#include <optional>

namespace tandem::ggml::tuned {

/// The bytes of a unit's tile in a kernel's own format and in its companion.
struct slot_sizes {
  std::uint32_t main;
  std::uint32_t companion;
};

/// Nothing if the tokens are too many, or their input does not fit local memory.
std::optional<mat_vec_shape> choose_mat_vec(const product_set &products, slot_sizes sizes,
                                            bool is_alternate, const device_facts &device);

/// The device has at least the local memory of the narrowest shape.
mat_mat_shape choose_mat_mat(const product_set &products, const device_facts &device);

} // namespace tandem::ggml::tuned
