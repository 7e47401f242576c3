#include "driver/cpu/device.hpp"
#include "driver/cuda/device.hpp"

namespace tandem::driver {

std::span<const entry> all_drivers() {
  static constexpr std::array drivers{entry{"cuda", cuda::find_devices},
                                      entry{"cpu", cpu::find_devices}};
  return drivers;
}

} // namespace tandem::driver
