// Loads kernels at first use, and checks launches against them and the device.
#pragma once

#include "runtime/platform.hpp"

#include <optional>

namespace tandem {

/// Empty if the range is.
std::optional<driver::launch> prepare_launch(tandem_device &device, const tandem_launch &request);

/// The target of the code that would run, or null.
const char *target_of(const tandem_kernel &kernel, const tandem_device &device);

/// Expires when a loaded kernel is unloaded.
std::weak_ptr<const void> watch_kernel(const tandem_kernel &kernel);

void unload_kernel(tandem_kernel &kernel);

} // namespace tandem
