#pragma once

#include "cli/command/self_test.hpp"

namespace tandem::cli {

/// They load the ggml backend, and have it check and time its main kernels.
std::span<const device_check> backend_checks();

} // namespace tandem::cli
