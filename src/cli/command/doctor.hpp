// tandem doctor
#pragma once

namespace tandem::cli {

/// Explains why each device is or is not there. False unless every visible device runs a kernel.
bool print_diagnosis();

} // namespace tandem::cli
