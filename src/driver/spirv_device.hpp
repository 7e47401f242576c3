// What the devices of OpenCL and Level Zero share.
#pragma once

#include "driver/driver.hpp"

namespace tandem::driver {

class spirv_device : public device {
public:
  bool shares_host_memory() const final { return false; }
  /// Neither interface tells what other processes hold.
  uint64_t free_memory() final;
  void *allocate(tandem_memory_kind kind, uint64_t bytes) final;
  const char *target_for(const tandem_kernel &kernel) const final;
  std::unique_ptr<program> load(const tandem_kernel &kernel) final;

private:
  /// Device and shared memory that this process holds.
  virtual uint64_t allocated_bytes() const = 0;
  virtual void *allocate_from_driver(tandem_memory_kind kind, uint64_t bytes) = 0;
  virtual std::unique_ptr<program> compile(const tandem_kernel &kernel,
                                           const tandem_image &image) = 0;
};

} // namespace tandem::driver
