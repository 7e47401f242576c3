#include "driver/cpu/device.hpp"

#include "base/machine.hpp"
#include "base/processor.hpp"
#include "base/settings.hpp"
#include "driver/architecture_limit.hpp"
#include "driver/cpu/program.hpp"
#include "driver/cpu/stream.hpp"

#include <algorithm>

namespace tandem::driver::cpu {
namespace {

uint32_t vendor_id(const std::string &vendor) {
  if (vendor == "GenuineIntel")
    return 0x8086;
  return vendor == "AuthenticAMD" ? 0x1022 : 0;
}

tandem_device_info describe(const machine &host, uint32_t units, const std::string &architecture,
                            uint32_t level) {
  const bool poses_as_gpu = read_switch(settings::cpu_as_gpu);
  const uint64_t imitated_bytes = read_imitated_card().local_bytes;
  return {
      .size = sizeof(tandem_device_info),
      .type = poses_as_gpu ? TANDEM_DEVICE_GPU : TANDEM_DEVICE_CPU,
      .driver = "cpu",
      .name = host.processor.c_str(),
      .vendor = host.vendor.c_str(),
      .driver_version = TANDEM_VERSION,
      .architecture = architecture.c_str(),
      .bus_id = "",
      .index = 0,
      .vendor_id = vendor_id(host.vendor),
      .capabilities = TANDEM_HAS_FP16 | TANDEM_HAS_FP64 | TANDEM_HAS_ATOMIC64 |
                      TANDEM_HAS_SHARED_ALLOCATIONS | TANDEM_HAS_CONCURRENT_SHARED_ACCESS |
                      TANDEM_HAS_SYSTEM_ALLOCATIONS | (units > 1 ? TANDEM_HAS_PARTS : 0U) |
                      (poses_as_gpu ? TANDEM_HAS_INTEGRATED_MEMORY : 0U),
      .compute_units = units,
      .clock_mhz = host.clock_mhz,
      .sub_group_sizes = 1 | 8 | 16 | 32,
      .max_group_size = group_size_limit,
      .max_local_size = {group_size_limit, group_size_limit, group_size_limit},
      .max_object_bytes = 1 << 20,
      .cache_line_bytes = host.cache_line_bytes,
      .cache_bytes = host.cache_bytes,
      .local_memory_bytes =
          imitated_bytes != 0 ? std::min(imitated_bytes, local_memory_limit) : local_memory_limit,
      .memory_bytes = host.memory_bytes,
      .max_allocation_bytes = host.memory_bytes,
      .vector_bytes = 16U << (std::clamp(level, 2U, 4U) - 2),
      .usual_sub_group_size = 0,
      .device_id = 0,
      .matrix_lanes = 0,
  };
}

class device final : public driver::device {
public:
  device(machine host, uint32_t units)
      : m_machine(std::move(host)), m_info(describe(m_machine, units, m_architecture, m_level)) {}

  const tandem_device_info &info() const override { return m_info; }

  uint64_t free_memory() override {
    return std::min(available_memory_bytes(), m_machine.memory_bytes);
  }

  void *allocate(tandem_memory_kind, uint64_t bytes) override {
    return allocate_host_memory(bytes, allocation_alignment);
  }

  void release(tandem_memory_kind, void *address) noexcept override { free_host_memory()(address); }

  const char *target_for(const tandem_kernel &kernel) const override {
    return usable_codes(kernel, m_level).empty() ? nullptr : "cpu";
  }

  std::unique_ptr<driver::program> load(const tandem_kernel &kernel) override {
    std::vector<tandem_cpu_code> codes = usable_codes(kernel, m_level);
    if (codes.empty())
      throw error(TANDEM_ERROR_KERNEL_NOT_SUPPORTED, "kernel ", kernel.name,
                  " has no code for this CPU; add cpu to --tandem-targets");
    return std::make_unique<program>(std::move(codes), m_machine.cores);
  }

  std::unique_ptr<driver::stream> make_stream() override { return cpu::make_stream(m_pool); }

  std::unique_ptr<driver::device> make_part(uint32_t units) override {
    machine part = m_machine;
    part.cores = std::min(units, part.cores);
    return std::make_unique<device>(std::move(part), units);
  }

  bool reaches(driver::device &, tandem_peer_access) override { return true; }

private:
  machine m_machine;
  std::string m_architecture = architecture_name(processor_level());
  uint32_t m_level = std::min(processor_level(), read_architecture_limit().processor_level);
  tandem_device_info m_info;
  pool &m_pool = pool::make(m_machine.cores);
};

} // namespace

findings find_devices() {
  findings found;
  const machine host = describe_machine();
  const uint32_t imitated_units = read_imitated_card().units;
  found.devices.push_back(
      std::make_unique<device>(host, imitated_units != 0 ? imitated_units : host.cores));
  return found;
}

} // namespace tandem::driver::cpu
