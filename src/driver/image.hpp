// Reads a kernel image that lies whole in memory.
#pragma once

#include <tandem/abi/image.h>

#include <string>
#include <string_view>

namespace tandem::driver {

std::string_view image_target(const tandem_image &image);
std::string_view image_entry(const tandem_image &image);
std::string_view image_kernel_name(const tandem_image &image);

/// Decompresses the code. Throws if it is damaged.
std::string image_code(const tandem_image &image);

} // namespace tandem::driver
