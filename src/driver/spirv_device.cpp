#include "driver/spirv_device.hpp"

#include "base/arithmetic.hpp"
#include "driver/image_choice.hpp"

namespace tandem::driver {

uint64_t spirv_device::free_memory() {
  return subtract_or_zero(info().memory_bytes, allocated_bytes());
}

// Drivers hand out more than there is, and fail only when a kernel needs it.
void *spirv_device::allocate(tandem_memory_kind kind, uint64_t bytes) {
  return kind == TANDEM_MEMORY_HOST || bytes <= free_memory() ? allocate_from_driver(kind, bytes)
                                                              : nullptr;
}

const char *spirv_device::target_for(const tandem_kernel &kernel) const {
  return find_image(kernel, "spirv") && has_matrix_units_for(kernel, info()) ? "spirv" : nullptr;
}

std::unique_ptr<program> spirv_device::load(const tandem_kernel &kernel) {
  return compile(kernel, require_image(kernel, info(), "spirv"));
}

} // namespace tandem::driver
