// What this process may use of the host.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace tandem {

/// The tightest limits of a process's control groups, version 1 or 2, and of their ancestors.
struct control_group_limits {
  uint64_t cores = UINT64_MAX; // the quota, rounded up
  uint64_t memory_bytes = UINT64_MAX;
};

control_group_limits
read_control_groups(const std::filesystem::path &membership = "/proc/self/cgroup",
                    const std::filesystem::path &root = "/sys/fs/cgroup");

struct machine {
  std::string processor;
  std::string vendor;
  uint32_t cores; // within the affinity mask and the quota
  uint32_t clock_mhz;
  uint32_t cache_line_bytes;
  uint64_t cache_bytes;
  uint64_t memory_bytes;
  uint32_t x86_64_level; // 3 for x86-64-v3, 4 for v4, else 1; zero on other processors
  std::string architecture;
};

machine describe_machine();

uint64_t available_memory_bytes();

/// The distribution, the kernel and the processor's family, for a report.
std::string describe_system();

inline constexpr uint32_t amd_vendor_id = 0x1002;
inline constexpr uint32_t intel_vendor_id = 0x8086;
inline constexpr uint32_t nvidia_vendor_id = 0x10de;

struct graphics_card {
  std::string bus_id;
  uint32_t vendor_id = 0;
  std::string kernel_driver;         // empty if it has none
  std::filesystem::path render_node; // likewise
  std::error_code access;            // why this process may not use that node
};

/// The display controllers on the PCI bus, with or without a driver, by bus id.
std::vector<graphics_card>
find_graphics_cards(const std::filesystem::path &bus = "/sys/bus/pci/devices",
                    const std::filesystem::path &nodes = "/dev/dri");

/// A GPU that this process can see.
struct render_node {
  std::string bus_id;
  std::string kernel_driver; // "dxg" stands for all GPUs under WSL
};

/// Far quicker than `find_graphics_cards`.
std::vector<render_node> find_render_nodes(const std::filesystem::path &devices = "/dev",
                                           const std::filesystem::path &classes = "/sys/class");

} // namespace tandem
