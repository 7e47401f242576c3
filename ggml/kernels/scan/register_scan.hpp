// Scans whose states stay in registers.
#pragma once

#include "kernels/scan/scan.hpp"
#include "tile/stream.hpp"

namespace tandem::ggml::tuned {

/// With one sequence, its last state may take the place of any of the first states.
struct register_scan {
  scan op;
  bool is_chunked = false; ///< on the tensor cores
};

/// The delta rule, state spaces and RWKV-7, in the usual sizes.
bool serves(const register_scan &work, const device_facts &device);
std::int64_t scratch_bytes(const register_scan &work, const device_facts &device);
void enqueue(stream &stream, const register_scan &work, void *scratch);

} // namespace tandem::ggml::tuned
