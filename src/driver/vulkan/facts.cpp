#include "driver/vulkan/facts.hpp"

#include "base/address_space.hpp"
#include "driver/device_facts.hpp"

#include <bit>

namespace tandem::driver::vulkan {
namespace {

constexpr uint32_t narrowest_sub_group = 8, widest_sub_group = 64;

// X(struct, member)
#define TANDEM_NEEDED_FEATURES(X)                                                                  \
  X(core.features, shaderInt16)                                                                    \
  X(core.features, shaderInt64)                                                                    \
  X(v11, storageBuffer16BitAccess)                                                                 \
  X(v12, bufferDeviceAddress)                                                                      \
  X(v12, shaderInt8)                                                                               \
  X(v12, storageBuffer8BitAccess)                                                                  \
  X(v12, timelineSemaphore)                                                                        \
  X(v12, uniformBufferStandardLayout)                                                              \
  X(v12, vulkanMemoryModel)                                                                        \
  X(v12, vulkanMemoryModelDeviceScope)                                                             \
  X(v13, computeFullSubgroups)                                                                     \
  X(v13, maintenance4)                                                                             \
  X(v13, shaderIntegerDotProduct)                                                                  \
  X(v13, subgroupSizeControl)                                                                      \
  X(local_layout, workgroupMemoryExplicitLayout)                                                   \
  X(local_layout, workgroupMemoryExplicitLayout8BitAccess)                                         \
  X(local_layout, workgroupMemoryExplicitLayout16BitAccess)

#define TANDEM_OPTIONAL_FEATURES(X)                                                                \
  X(core.features, shaderFloat64)                                                                  \
  X(v12, shaderBufferInt64Atomics)                                                                 \
  X(v12, shaderFloat16)                                                                            \
  X(v12, shaderSharedInt64Atomics)                                                                 \
  X(real_atomics, shaderBufferFloat32AtomicAdd)                                                    \
  X(real_atomics, shaderBufferFloat64AtomicAdd)                                                    \
  X(real_atomics, shaderSharedFloat32AtomicAdd)                                                    \
  X(real_atomics, shaderSharedFloat64AtomicAdd)                                                    \
  X(placed_maps, places)                                                                           \
  X(placed_maps, reserves)                                                                         \
  X(reconvergence, reconverges)                                                                    \
  X(matrices, multiplies)

std::set<std::string> list_extensions(const api &calls, VkPhysicalDevice handle) {
  uint32_t count = 0;
  check(calls.list_extensions(handle, nullptr, &count, nullptr), "querying a device");
  std::vector<VkExtensionProperties> listed(count);
  check(calls.list_extensions(handle, nullptr, &count, listed.data()), "querying a device");
  std::set<std::string> names;
  for (const VkExtensionProperties &extension : std::span(listed).first(count))
    names.insert(extension.extensionName);
  return names;
}

} // namespace

void feature_set::link(const std::set<std::string> &extensions) {
  core.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
  v11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES;
  v12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
  v13.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES;
  local_layout.sType =
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR;
  real_atomics.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT;
  chain(core, v11);
  chain(core, v12);
  chain(core, v13);
  if (extensions.contains(VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME))
    chain(core, local_layout);
  if (extensions.contains(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME))
    chain(core, real_atomics);
  if (extensions.contains(placed_map_extension))
    chain(core, placed_maps);
  if (extensions.contains(reconvergence_extension))
    chain(core, reconvergence);
  if (extensions.contains(matrix_extension))
    chain(core, matrices);
}

device_facts::device_facts(const api &calls, VkPhysicalDevice handle)
    : handle(handle), extensions(list_extensions(calls, handle)) {
  const auto refuse = [this](const auto &...reason) {
    throw error(TANDEM_ERROR_PLATFORM, properties.deviceName, ": ", reason...);
  };
  auto basic = tagged<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
  calls.device_properties(handle, &basic);
  properties = basic.properties;
  if (properties.apiVersion < VK_API_VERSION_1_3)
    refuse("it has Vulkan 1.", VK_API_VERSION_MINOR(properties.apiVersion),
           ", and Tandem needs 1.3; update its driver");
  read_properties(calls);
  read_features(calls);
  choose_queues(calls);
  choose_matrices(calls);

  std::string missing;
#define TANDEM_REQUIRE(part, member) missing += features.part.member ? "" : ", " #member;
  TANDEM_NEEDED_FEATURES(TANDEM_REQUIRE)
#undef TANDEM_REQUIRE
  constexpr VkFlags lanes = VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT;
  if ((v11.subgroupSupportedOperations & lanes) != lanes)
    missing += ", shuffles and ballots";
  if (least_sub_group > most_sub_group)
    missing += ", sub-groups of a known size from 8 to 64";
  if (queues.timestampValidBits == 0)
    missing += ", a compute queue with timestamps";
  if (host_mappings().empty())
    missing += text(", ", placed_map_extension);
  if (!missing.empty())
    refuse("it lacks", missing.substr(1), "; update its driver");
}

void device_facts::read_properties(const api &calls) {
  auto all = tagged<VkPhysicalDeviceProperties2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2);
  v11.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES;
  v12.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES;
  v13.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES;
  chain(all, v11);
  chain(all, v12);
  chain(all, v13);
  const auto ask = [&](const char *extension, auto &answer) {
    if (has(extension))
      chain(all, answer);
  };
  auto bus = tagged<VkPhysicalDevicePCIBusInfoPropertiesEXT>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT);
  auto imports = tagged<VkPhysicalDeviceExternalMemoryHostPropertiesEXT>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT);
  auto nvidia = tagged<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV);
  auto amd = tagged<VkPhysicalDeviceShaderCoreProperties2AMD>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD);
  placed_map_properties maps;
  ask(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, bus);
  ask(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME, imports);
  ask(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME, nvidia);
  ask(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME, amd);
  ask(placed_map_extension, maps);
  calls.device_properties(handle, &all);
  v11.pNext = v12.pNext = v13.pNext = nullptr;

  if (has(VK_EXT_PCI_BUS_INFO_EXTENSION_NAME))
    bus_id = bus_id_text(bus.pciDomain, bus.pciBus, bus.pciDevice, bus.pciFunction);
  host_alignment =
      std::max({page_bytes(), imports.minImportedHostPointerAlignment, maps.alignment});
  compute_units = std::max(nvidia.shaderSMCount, amd.activeComputeUnitCount);
  // A module of SPIR-V 1.6 may get any size, unless its pipeline names one.
  least_sub_group = std::max(chooses_sub_groups() ? v13.minSubgroupSize : v13.maxSubgroupSize,
                             narrowest_sub_group);
  most_sub_group =
      std::min(chooses_sub_groups() ? v13.maxSubgroupSize : v13.minSubgroupSize, widest_sub_group);

  auto heaps = tagged<VkPhysicalDeviceMemoryProperties2>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2);
  calls.memory_properties(handle, &heaps);
  memory = heaps.memoryProperties;
}

// Some of the others would cost speed.
void device_facts::read_features(const api &calls) {
  feature_set offered;
  offered.link(extensions);
  calls.device_features(handle, &offered.core);
#define TANDEM_TAKE(part, member) features.part.member = offered.part.member;
  TANDEM_NEEDED_FEATURES(TANDEM_TAKE)
  TANDEM_OPTIONAL_FEATURES(TANDEM_TAKE)
#undef TANDEM_TAKE
}

// A queue without graphics leaves the desktop's own alone.
void device_facts::choose_queues(const api &calls) {
  uint32_t count = 0;
  calls.list_queue_families(handle, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  calls.list_queue_families(handle, &count, families.data());
  for (uint32_t index = 0; index < count; ++index) {
    const VkQueueFamilyProperties &offered = families[index];
    if ((offered.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0 && offered.timestampValidBits != 0 &&
        (queues.queueCount == 0 ||
         (queues.queueFlags & ~offered.queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0)) {
      family = index;
      queues = offered;
    }
  }
}

void device_facts::choose_matrices(const api &calls) {
  if (!features.matrices.multiplies || !features.v12.shaderFloat16 || !calls.list_matrix_shapes)
    return;
  uint32_t count = 0;
  check(calls.list_matrix_shapes(handle, &count, nullptr), "querying a device");
  std::vector<matrix_shape> offered(count);
  check(calls.list_matrix_shapes(handle, &count, offered.data()), "querying a device");
  // Lanes, rows, columns and depth, the best first.
  constexpr std::array<uint32_t, 4> wanted[] = {
      {32, 16, 16, 16}, {64, 16, 16, 16}, {16, 8, 16, 16}, {8, 8, 8, 16}, {8, 8, 8, 8}};
  for (const auto [lanes, rows, columns, depth] : wanted) {
    const auto fits = [&](const matrix_shape &shape) {
      return shape.rows == rows && shape.columns == columns && shape.depth == depth &&
             shape.left == matrix_shape::f16 && shape.right == matrix_shape::f16 &&
             shape.sums == matrix_shape::f32 && shape.result == matrix_shape::f32 &&
             shape.scope == matrix_shape::sub_group;
    };
    if (lanes >= least_sub_group && lanes <= most_sub_group && std::ranges::any_of(offered, fits)) {
      matrix_lanes = lanes;
      matrix_depth = depth;
      return;
    }
  }
}

std::vector<mapping> device_facts::host_mappings() const {
  if (is_software())
    return {mapping::anywhere};
  std::vector<mapping> ways;
  if (features.placed_maps.places && features.placed_maps.reserves)
    ways.push_back(mapping::placed);
  if (has(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME))
    ways.push_back(mapping::imported);
  if (has(VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME))
    ways.push_back(mapping::exported);
  return ways;
}

bool device_facts::chooses_sub_groups() const {
  return v13.minSubgroupSize != v13.maxSubgroupSize &&
         (v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
}

// Intel's GPUs, which go down to 8, run short of registers at 32.
uint32_t device_facts::usual_sub_group_size() const {
  return std::clamp<uint32_t>(TANDEM_USUAL_SUB_GROUP_SIZE, least_sub_group, most_sub_group);
}

uint32_t device_facts::memory_types(VkMemoryPropertyFlags wanted) const {
  constexpr VkFlags usual =
      VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
      VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  uint32_t types = 0;
  for (uint32_t index = 0; index < memory.memoryTypeCount; ++index)
    if (const VkFlags flags = memory.memoryTypes[index].propertyFlags;
        (flags & wanted) == wanted && (flags & ~usual) == 0)
      types |= 1U << index;
  return types;
}

uint32_t device_facts::own_heap() const {
  const uint32_t types = memory_types(VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  return types == 0 ? 0 : memory.memoryTypes[std::countr_zero(types)].heapIndex;
}

} // namespace tandem::driver::vulkan
