// What a physical device is and can do. Asking needs no logical device, which is slow to make.
#pragma once

#include "driver/vulkan/api.hpp"

#include <set>
#include <string>

namespace tandem::driver::vulkan {

struct feature_set {
  VkPhysicalDeviceFeatures2 core{};
  VkPhysicalDeviceVulkan11Features v11{};
  VkPhysicalDeviceVulkan12Features v12{};
  VkPhysicalDeviceVulkan13Features v13{};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR local_layout{};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT real_atomics{};
  placed_map_features placed_maps;
  reconvergence_features reconvergence;
  matrix_features matrices;

  /// Chains to `core` those that the extensions allow.
  void link(const std::set<std::string> &extensions);
};

/// How the host comes to see a device's memory.
enum class mapping : uint8_t {
  anywhere, ///< at a place of the driver's choice; with the others, at one of Tandem's
  placed,   ///< VK_EXT_map_memory_placed
  imported, ///< it is pages that the process has mapped twice, which AMD's kernel driver refuses
  exported, ///< as a dma-buf
};

struct device_facts {
  /// Throws the reason if Tandem cannot use the device.
  device_facts(const api &calls, VkPhysicalDevice handle);

  bool has(const char *extension) const { return extensions.contains(extension); }
  bool is_lavapipe() const { return v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE; }
  bool is_software() const { return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU; }
  /// The ways that it declares to map memory where its kernels see it, the best first.
  std::vector<mapping> host_mappings() const;
  /// Whether it has several sizes of sub-group, of which a pipeline can name one.
  bool chooses_sub_groups() const;
  /// For a kernel that requires no size.
  uint32_t usual_sub_group_size() const;
  /// The bits of the memory types that have all of `wanted`, and nothing unusual.
  uint32_t memory_types(VkMemoryPropertyFlags wanted) const;
  /// Where device allocations lie.
  uint32_t own_heap() const;

  VkPhysicalDevice handle;
  std::set<std::string> extensions;
  feature_set features; // only those that Tandem uses
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceVulkan11Properties v11{};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it in
  VkPhysicalDeviceVulkan12Properties v12{};
  VkPhysicalDeviceVulkan13Properties v13{};
  VkPhysicalDeviceMemoryProperties memory{};
  uint32_t family = 0; // of the queues
  VkQueueFamilyProperties queues{};
  uint32_t least_sub_group = 0;
  uint32_t most_sub_group = 0;
  uint32_t matrix_lanes = 0; // as in tandem_device_info
  uint32_t matrix_depth = 0;
  uint64_t host_alignment = 0; // of memory that is placed or imported
  uint32_t compute_units = 0;  // zero if the driver does not say
  std::string bus_id;

private:
  void read_properties(const api &calls);
  void read_features(const api &calls);
  void choose_queues(const api &calls);
  void choose_matrices(const api &calls);
};

} // namespace tandem::driver::vulkan
