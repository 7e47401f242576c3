#pragma once

#include "base/reference.hpp"
#include "driver/driver.hpp"

#include <mutex>

/// Never destroyed.
struct tandem_device {
  explicit tandem_device(std::unique_ptr<tandem::driver::device> device,
                         tandem_device *original = nullptr)
      : driver(std::move(device)), info(driver->info()), visible(original ? original : this) {}

  /// Whether its kernels work on the host's copy of a buffer.
  bool is_host() const { return std::string_view(info.driver) == "cpu"; }

  const std::unique_ptr<tandem::driver::device> driver;
  const tandem_device_info &info;
  /// Itself, unless it is a twin: the same card in a native context that the program has made.
  tandem_device *const visible;
  /// Of a sub-device; see tandem_device_part.
  tandem_device *parent = nullptr;

  /// Moves buffers to and from it. Made before the first buffer is used there.
  tandem_queue *transfer_queue = nullptr;
  std::mutex transfer_queue_mutex;
};

namespace tandem {
using shared_marker = std::shared_ptr<driver::marker>;
}
