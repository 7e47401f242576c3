#include "driver/driver.hpp"

#include <algorithm>

namespace tandem::driver {

std::tuple<bool, bool, uint64_t> strength(const device &candidate) {
  const tandem_device_info &info = candidate.info();
  return {info.type == TANDEM_DEVICE_GPU, (info.capabilities & TANDEM_HAS_INTEGRATED_MEMORY) == 0,
          uint64_t{info.compute_units} * candidate.lanes_per_unit() * info.clock_mhz};
}

void findings::sort_by_strength() {
  std::ranges::sort(devices, std::greater(), [](const std::unique_ptr<device> &each) {
    return std::pair(strength(*each), -int64_t{each->info().index});
  });
}

} // namespace tandem::driver
