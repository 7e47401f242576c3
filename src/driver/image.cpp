#include "driver/image.hpp"

#include "base/error.hpp"

#include <tandem/abi/runtime.h>
#include <zstd.h>

#include <cstring>

namespace tandem::driver {

std::string_view image_target(const tandem_image &image) {
  return {image.target, strnlen(image.target, sizeof image.target)};
}

std::string_view image_entry(const tandem_image &image) {
  return {image.entry, strnlen(image.entry, sizeof image.entry)};
}

std::string_view image_kernel_name(const tandem_image &image) {
  const char *name = reinterpret_cast<const char *>(&image) + image.size;
  return {name, strnlen(name, image.name_bytes)};
}

std::string image_code(const tandem_image &image) {
  const char *stored = reinterpret_cast<const char *>(&image) + image.size + image.name_bytes;
  // No zstd block of four bytes yields more than a full one.
  if (image.code_bytes / ZSTD_BLOCKSIZE_MAX <= image.stored_bytes / 4) {
    std::string code(image.code_bytes, '\0');
    if (ZSTD_decompress(code.data(), code.size(), stored, image.stored_bytes) == code.size())
      return code;
  }
  throw error(TANDEM_ERROR_BUILD, "the ", image_target(image), " code of kernel ",
              image_kernel_name(image), " is damaged; build the program again");
}

} // namespace tandem::driver
