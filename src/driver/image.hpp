// Reads kernel images.
#pragma once

#include <tandem/abi/vulkan.h>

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

/// Whether `image_code` gives PTX.
bool is_ptx(uint32_t format);
std::string_view image_target(const tandem_image &image);
std::string_view image_entry(const tandem_image &image);

/// Decompresses the code. Throws if it is damaged.
std::string image_code(const image_view &image);

/// Both steps, for an image of this process.
std::string image_code(const tandem_image &image);

struct vulkan_code_view {
  tandem_vulkan_code header;
  std::string_view module;
  std::string_view constants;
  std::string_view pointers;
};

/// The parts of the code of a TANDEM_IMAGE_VULKAN. Throws if it is damaged.
vulkan_code_view read_vulkan_code(std::string_view code);

} // namespace tandem::driver
