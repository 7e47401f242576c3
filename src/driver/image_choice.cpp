#include "driver/image_choice.hpp"

#include "driver/image.hpp"

#include <algorithm>

namespace tandem::driver {
namespace {

/// The compiler's line for `target`, or for all of its family. Empty if there is none.
std::string refusal_of(const tandem_kernel &kernel, std::string_view target) {
  // The compiler knew other architectures of the device's family, such as sm_75 for sm_90.
  const std::string_view family = target.substr(0, target.find_first_of("0123456789"));
  const bool has_family = std::ranges::any_of(
      std::span(kernel.images, kernel.image_count),
      [&](const tandem_image *image) { return image_target(*image).starts_with(family); });
  const std::string start = has_family ? text("\n", target, ": ") : text("\n", family);
  const bool has_refusals = kernel.size > offsetof(tandem_kernel, refusals) && kernel.refusals;
  const std::string lines = text("\n", has_refusals ? kernel.refusals : "");
  const size_t line = lines.find(start);
  return line == std::string::npos ? ""
                                   : lines.substr(line + 1, lines.find('\n', line + 1) - line - 1);
}

} // namespace

const tandem_image *find_image(const tandem_kernel &kernel, std::string_view target) {
  for (const tandem_image *image : std::span(kernel.images, kernel.image_count))
    if (image_target(*image) == target)
      return image;
  return nullptr;
}

bool has_matrix_units_for(const tandem_kernel &kernel, const tandem_device_info &info) {
  return (kernel.traits & TANDEM_KERNEL_USES_TILES) == 0 ||
         kernel.required_sub_group_size == info.matrix_lanes;
}

const tandem_image &require_image(const tandem_kernel &kernel, const tandem_device_info &info,
                                  std::string_view target) {
  if (!has_matrix_units_for(kernel, info))
    throw error(TANDEM_ERROR_KERNEL_NOT_SUPPORTED, "kernel ", kernel.name, " multiplies tiles of ",
                kernel.required_sub_group_size, " lanes, and ", info.name, " has ",
                info.matrix_lanes == 0 ? "no matrix units"
                                       : text("matrix units for ", info.matrix_lanes),
                "; choose the kernel by info::device::matrix_lanes");
  if (const tandem_image *image = find_image(kernel, target))
    return *image;
  report_missing_image(kernel, info, target);
}

void report_missing_image(const tandem_kernel &kernel, const tandem_device_info &info,
                          std::string_view target, std::string_view details) {
  const std::string lack = text("kernel ", kernel.name, " has no code for ", info.name, " (",
                                info.driver, ":", info.index, details, ")");
  if (const std::string refusal = refusal_of(kernel, target); !refusal.empty())
    throw error(TANDEM_ERROR_KERNEL_NOT_SUPPORTED, lack, ", as it was refused for ", refusal);
  std::string present = kernel.cpu_code_count != 0 ? "cpu," : "";
  for (const tandem_image *image : std::span(kernel.images, kernel.image_count))
    present += text(image_target(*image), ",");
  throw error(TANDEM_ERROR_KERNEL_NOT_SUPPORTED, lack,
              "; compile it with --tandem-targets=", present, target);
}

} // namespace tandem::driver
