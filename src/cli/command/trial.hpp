#pragma once

#include <cstddef>

namespace tandem::cli {

/// Runs a small kernel on the visible device at this position. Throws if anything goes wrong.
void try_device(size_t position);

} // namespace tandem::cli
