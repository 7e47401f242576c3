#pragma once

#include <cstdint>
#include <string>

namespace tandem::driver {

/// What NVIDIA's cards report in place of their own facts. A zero leaves the card's own. The CPU
/// device takes only the local memory and the units.
struct imitated_card {
  std::string name; // empty if nothing is imitated
  uint32_t architecture = 0;
  uint64_t local_bytes = 0;
  uint32_t units = 0;
  bool lacks_tensor_cores = false;
};

/// What TANDEM_IMITATE_CARD says. Throws for an item that describes no card.
imitated_card read_imitated_card();

} // namespace tandem::driver
