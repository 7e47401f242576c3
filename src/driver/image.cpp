#include "driver/image.hpp"

#include "base/error.hpp"
#include "base/object_file.hpp"
#include "base/relative_ptx.hpp"
#include "base/shared_library.hpp"

#include <tandem/abi/runtime.h>
#include <zstd.h>

#include <algorithm>

namespace tandem::driver {
namespace {

// No kernel comes near it, and a damaged header must not exhaust the memory.
constexpr uint64_t most_code_bytes = 1 << 30;

template <class... Parts> [[noreturn]] void report_damage(const Parts &...what) {
  std::string subject = text(what...); // whose names may be damaged too
  std::ranges::replace_if(subject, [](unsigned char code) { return code < ' '; }, '?');
  throw error(TANDEM_ERROR_BUILD, subject, " is damaged; build or copy the program again");
}

} // namespace

image_view read_image(std::string_view bytes) {
  // Every version starts with these three words.
  const auto magic = read_record<uint32_t>(bytes, offsetof(tandem_image, magic));
  const auto version = read_record<uint32_t>(bytes, offsetof(tandem_image, version));
  if (magic == TANDEM_IMAGE_MAGIC && version > TANDEM_IMAGE_VERSION)
    throw error(TANDEM_ERROR_KERNEL_NOT_SUPPORTED, "a kernel image has version ", *version,
                ", and this Tandem reads version ", TANDEM_IMAGE_VERSION, "; install a newer one");
  const auto header = read_record<tandem_image>(bytes, 0);
  if (!header || magic != TANDEM_IMAGE_MAGIC || version != TANDEM_IMAGE_VERSION)
    report_damage("a kernel image");
  const uint64_t code_start = uint64_t{header->size} + header->name_bytes;
  if (header->size < sizeof(tandem_image) || code_start > bytes.size() ||
      header->stored_bytes > bytes.size() - code_start)
    report_damage("a kernel image");
  return {*header, bytes.substr(header->size, header->name_bytes),
          bytes.substr(code_start, header->stored_bytes)};
}

std::vector<image_view> find_images(std::string_view file) {
  std::vector<image_view> images;
  for (const std::string_view section : find_sections(file, "tandem_images")) {
    // The linker pads with zeros.
    for (size_t at = 0; (at = section.find_first_not_of('\0', at)) != std::string_view::npos;) {
      const image_view &image = images.emplace_back(read_image(section.substr(at)));
      at = image.stored_code.data() + image.stored_code.size() - section.data();
    }
  }
  return images;
}

bool is_ptx(uint32_t format) {
  return format == TANDEM_IMAGE_PTX || format == TANDEM_IMAGE_RELATIVE_PTX;
}

std::string_view image_target(const tandem_image &image) {
  return {image.target, strnlen(image.target, sizeof image.target)};
}

std::string_view image_entry(const tandem_image &image) {
  return {image.entry, strnlen(image.entry, sizeof image.entry)};
}

std::string image_code(const image_view &image) {
  const std::string_view stored = image.stored_code;
  const uint64_t bytes = ZSTD_getFrameContentSize(stored.data(), stored.size());
  const bool is_relative = image.header.format == TANDEM_IMAGE_RELATIVE_PTX;
  if (bytes <= most_code_bytes && (is_relative || bytes == image.header.code_bytes)) {
    std::string code(bytes, '\0');
    if (ZSTD_decompress(code.data(), code.size(), stored.data(), stored.size()) == code.size())
      return is_relative ? from_relative_ptx(code) : code;
  }
  report_damage("the ", image_target(image.header), " code of kernel ", image.kernel_name);
}

std::string image_code(const tandem_image &image) {
  // Only the header can tell the end of an image that a program has made while running.
  const std::string_view claimed(reinterpret_cast<const char *>(&image),
                                 image.stored_bytes + image.size + image.name_bytes);
  return image_code(read_image(rest_of_segment(&image).value_or(claimed)));
}

vulkan_code_view read_vulkan_code(std::string_view code) {
  constexpr uint32_t least_module_bytes = 20;
  const auto header = read_record<tandem_vulkan_code>(code, 0);
  if (!header || header->module_bytes < least_module_bytes ||
      header->pushed_count > std::size(header->pushed) ||
      header->specialized_count > std::size(header->specialized) ||
      code.size() != uint64_t{header->size} + header->module_bytes + header->constant_bytes +
                         uint64_t{header->pointer_count} * sizeof(uint32_t))
    report_damage("a kernel's vulkan code");
  const std::string_view rest = code.substr(header->size + header->module_bytes);
  return {*header, code.substr(header->size, header->module_bytes),
          rest.substr(0, header->constant_bytes), rest.substr(header->constant_bytes)};
}

} // namespace tandem::driver
