#include "driver/cpu/device.hpp"
#include "driver/cuda/device.hpp"
#include "driver/opencl/discovery.hpp"

namespace tandem::driver {

std::span<const entry> all_drivers() {
  // Programs hold no SPIR-V by default, and listing OpenCL's devices starts every vendor's driver.
  static constexpr std::array drivers{entry{"cuda", cuda::find_devices},
                                      entry{"opencl", opencl::find_devices, true},
                                      entry{"cpu", cpu::find_devices}};
  return drivers;
}

} // namespace tandem::driver
