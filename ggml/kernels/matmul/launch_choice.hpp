// Chooses a matmul's kernel and launch shape from its sizes and the device's.
#pragma once

#include "kernels/matmul/launches.hpp"

#include <optional>

namespace tandem::ggml::tuned {

/// The bytes of a block pair's tile in a kernel's own format and in its companion.
struct slot_sizes {
  std::uint32_t main;
  std::uint32_t companion;
};

/// Nothing if the tokens are too many, or their input does not fit local memory.
std::optional<matvec_shape> choose_matvec(const matmul_set &set, slot_sizes sizes,
                                          bool is_alternate, const device_facts &device);

/// The device has at least the local memory of the narrowest shape.
matmul_shape choose_matmul(const matmul_set &set, bool is_packed, const device_facts &device);

} // namespace tandem::ggml::tuned
