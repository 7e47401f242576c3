#pragma once

#include "runtime/device/device.hpp"
#include "runtime/process/keepsake.hpp"

struct tandem_context : tandem::counted<tandem_context> {
  /// Throws unless there are devices, all of one driver.
  tandem_context(std::span<tandem_device *const> members, void *handler_data,
                 tandem::keepsake handler_owner);

  /// The device, or its twin, that does this context's work. Throws unless it is one of its own,
  /// or a part of one.
  tandem_device &worker_for(tandem_device *device) const;
  tandem_device &first_worker() const { return worker_for(devices.front()); }

  std::vector<tandem_device *> devices;
  tandem_device *twin = nullptr; // of the only device
  void *handler;
  tandem::keepsake owner;
};
