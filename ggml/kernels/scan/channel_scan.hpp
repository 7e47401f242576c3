// State spaces whose heads are single channels, each with a short state, as in Mamba-1.
#pragma once

#include "kernels/scan/scan.hpp"
#include "tile/stream.hpp"

namespace tandem::ggml::tuned {

/// `register_scan` has further conditions.
bool suits_channels(const scan &work);
void enqueue_channels(stream &stream, const scan &work);

} // namespace tandem::ggml::tuned
