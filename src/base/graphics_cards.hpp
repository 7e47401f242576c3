#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace tandem {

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
