// Sub-devices, and devices that use one another's memory.
#pragma once

#include "runtime/device/device.hpp"

namespace tandem {

/// See tandem_device_part.
tandem_device &part_of(tandem_device &whole, uint32_t first_unit, uint32_t units);

bool can_reach(tandem_device &device, tandem_device &peer, tandem_peer_access access);
void set_peer_access(tandem_device &device, tandem_device &peer, bool is_enabled);

} // namespace tandem
