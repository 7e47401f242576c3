#pragma once

#include "driver/driver.hpp"

namespace tandem::driver {

/// Null if the kernel has none for this target.
const tandem_image *find_image(const tandem_kernel &kernel, std::string_view target);

/// False if the kernel multiplies tiles that the device's matrix units do not take.
bool has_matrix_units_for(const tandem_kernel &kernel, const tandem_device_info &info);

/// The image that a device with one target runs. Throws the reason if there is none.
const tandem_image &require_image(const tandem_kernel &kernel, const tandem_device_info &info,
                                  std::string_view target);

/// Throws the reason if the compiler refused the kernel for `target`, or for all of its family.
void report_any_refusal(const tandem_kernel &kernel, const tandem_device_info &info,
                        std::string_view target);

/// The same, or else throws an error with the flag that adds `target` to those that the kernel has.
[[noreturn]] void report_missing_image(const tandem_kernel &kernel, const tandem_device_info &info,
                                       std::string_view target);

} // namespace tandem::driver
