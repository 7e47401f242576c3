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

/// Throws the compiler's reason for refusing the kernel, or else the flag that adds `target` to
/// those that the kernel has. `details` follow the device's number.
[[noreturn]] void report_missing_image(const tandem_kernel &kernel, const tandem_device_info &info,
                                       std::string_view target, std::string_view details = {});

} // namespace tandem::driver
