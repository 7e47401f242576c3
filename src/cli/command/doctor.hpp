// tandem doctor
#pragma once

#include <chrono>

namespace tandem::cli {

/// Explains why each device is or is not there, as text or as JSON. Returns whether there is a
/// visible device, and all that are pass their self-test. This process must have opened no driver.
bool print_diagnosis(bool as_json, std::chrono::seconds time_limit);

} // namespace tandem::cli
