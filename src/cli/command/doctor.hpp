// tandem doctor
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace tandem::cli {

/// Explains why each device is or is not there, as text or as JSON. Returns whether there is a
/// visible device, and all that are pass their self-test. This process must have opened no driver.
bool print_diagnosis(bool as_json, bool tests_backend, std::chrono::seconds time_limit);

/// As `serve_parent`, for the doctor's jobs.
void serve_doctor(const std::vector<std::string> &arguments);

} // namespace tandem::cli
