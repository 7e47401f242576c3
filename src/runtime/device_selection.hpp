// Applies TANDEM_DEVICES to the drivers.
#pragma once

#include "driver/driver.hpp"

namespace tandem {

struct selection {
  std::vector<std::unique_ptr<driver::device>> devices;
  std::string passed_over; // a line for each driver or device, with the reason
};

/// Opens only the drivers that the items name, or the default ones if there are none. An item is a
/// driver's name, perhaps with a colon and an index; any other throws.
selection select_devices(const std::vector<std::string> &items,
                         std::span<const driver::entry> drivers);

} // namespace tandem
