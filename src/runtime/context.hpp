#pragma once

#include "runtime/keepsake.hpp"
#include "runtime/platform.hpp"

struct tandem_context : tandem::counted<tandem_context> {
  /// Throws unless there are devices, all of one driver.
  tandem_context(std::span<tandem_device *const> members, void *handler_data,
                 tandem::keepsake handler_owner);

  /// Throws unless the device is one of its own.
  void require(const tandem_device *device) const;

  std::vector<tandem_device *> devices;
  void *handler;
  tandem::keepsake owner;
};

namespace tandem {

/// The one context of all visible devices with this one's driver.
shared_reference<tandem_context> default_context(tandem_device &device);

} // namespace tandem
