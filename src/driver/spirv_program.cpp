#include "driver/spirv_program.hpp"

#include "base/arithmetic.hpp"

#include <cstring>

namespace tandem::driver {

spirv_program::spirv_program(const tandem_device_info &info, const tandem_kernel &kernel)
    : basic_program(info),
      m_padded_object(divide_up(std::max(kernel.object_bytes, 1U), sizeof(uint64_t))) {}

void spirv_program::set_arguments(const launch &work, uint32_t *aborted) const {
  if (work.kernel->object_bytes != 0)
    std::memcpy(m_padded_object.data(), work.object, work.kernel->object_bytes);
  const auto [x, y, z] = work.local_size;
  const tandem_launch_details details{{x, y, z}, aborted};
  set_argument(TANDEM_SPIRV_OBJECT, std::span(m_padded_object).size_bytes(),
               m_padded_object.data());
  set_argument(TANDEM_SPIRV_LAUNCH, sizeof details, &details);
  set_argument(TANDEM_SPIRV_LOCAL_MEMORY,
               work.local_bytes == 0 ? 8 : work.local_bytes + TANDEM_LOCAL_ALIGNMENT, nullptr);
}

uint32_t spirv_object_limit(uint64_t parameter_bytes) {
  constexpr uint64_t others = sizeof(tandem_frame) + sizeof(tandem_launch_details) + sizeof(void *);
  return subtract_or_zero(parameter_bytes, others) / 8 * 8;
}

} // namespace tandem::driver
