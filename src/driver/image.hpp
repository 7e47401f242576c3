// Reads kernel images.
#pragma once

#include <tandem/abi/image.h>

#include <string>
#include <string_view>
#include <vector>

namespace tandem::driver {

/// An image whose parts are known to lie within the bytes that it was read from.
struct image_view {
  tandem_image header;
  std::string_view kernel_name;
  std::string_view stored_code;
};

/// Reads the image that the bytes start with. Throws if it is damaged or of a later version.
image_view read_image(std::string_view bytes);

/// Likewise, for all those of a program, library or object file.
std::vector<image_view> find_images(std::string_view file);

std::string_view image_target(const tandem_image &image);
std::string_view image_entry(const tandem_image &image);

/// Decompresses the code. Throws if it is damaged.
std::string image_code(const image_view &image);

/// Both steps, for an image of this process.
std::string image_code(const tandem_image &image);

} // namespace tandem::driver
