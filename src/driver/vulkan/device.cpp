#include "driver/vulkan/device.hpp"

#include "base/arithmetic.hpp"
#include "base/machine.hpp"
#include "driver/device_facts.hpp"
#include "driver/image_choice.hpp"
#include "driver/vulkan/fusing.hpp"
#include "driver/vulkan/graph.hpp"
#include "driver/vulkan/program.hpp"
#include "driver/vulkan/stream.hpp"

namespace tandem::driver::vulkan {
namespace {

constexpr const char *target = "vulkan";
constexpr uint32_t largest_group = 1024; // the headers' group algorithms count on it

class device final : public driver::device {
public:
  device(const api &calls, VkPhysicalDevice handle, uint32_t index)
      : m_calls(calls), m_facts(calls, handle),
        m_version(text(m_facts.v12.driverName, " ", m_facts.v12.driverInfo)),
        m_info(describe(index)) {
    // Only trying shows whether the older ways work, and a program must not choose it in vain.
    if (m_facts.host_mappings().front() > mapping::placed)
      open();
  }

  const tandem_device_info &info() const override { return m_info; }
  bool shares_host_memory() const override { return false; }

  uint64_t free_memory() override {
    const context *opened = m_context;
    const uint64_t rest =
        subtract_or_zero(m_info.memory_bytes, opened ? opened->memory.device_bytes() : 0);
    if (!m_facts.has(VK_EXT_MEMORY_BUDGET_EXTENSION_NAME))
      return rest;
    auto heaps = tagged<VkPhysicalDeviceMemoryProperties2>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2);
    auto budget = tagged<VkPhysicalDeviceMemoryBudgetPropertiesEXT>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT);
    chain(heaps, budget);
    m_calls.memory_properties(m_facts.handle, &heaps);
    const uint32_t heap = m_facts.own_heap();
    return std::min(rest, subtract_or_zero(budget.heapBudget[heap], budget.heapUsage[heap]));
  }

  void *allocate(tandem_memory_kind kind, uint64_t bytes) override {
    return open().memory.allocate(kind, bytes);
  }

  void release(tandem_memory_kind, void *address) noexcept override {
    m_context.load()->memory.release(address);
  }

  const char *target_for(const tandem_kernel &kernel) const override {
    return find_image(kernel, target) && has_matrix_units_for(kernel, m_info) ? target : nullptr;
  }

  std::unique_ptr<driver::program> load(const tandem_kernel &kernel) override {
    const tandem_image &image = require_image(kernel, m_info, target);
    return std::make_unique<program>(open(), m_info, kernel, image, [this] { return features(); });
  }

  std::unique_ptr<driver::stream> make_stream() override { return vulkan::make_stream(open()); }

  std::unique_ptr<driver::graph> build_graph(std::span<const operation> operations) override {
    return record_graph(open(), operations);
  }

private:
  context &open() {
    const std::lock_guard lock(m_mutex);
    if (!m_context)
      m_context = new context(m_calls, m_facts);
    return *m_context;
  }

  uint32_t features() {
    context &owner = open();
    const std::lock_guard lock(m_probing);
    if (!m_features)
      m_features = declared_features(m_facts) | find_fused_types(owner);
    return *m_features;
  }

  const char *vendor() const {
    const uint32_t id = m_facts.properties.vendorID;
    return id == amd_vendor_id      ? "AMD"
           : id == intel_vendor_id  ? "Intel"
           : id == nvidia_vendor_id ? "NVIDIA"
                                    : m_facts.v12.driverName;
  }

  // Only AMD and NVIDIA tell. The others get what is usual for their kind.
  uint32_t compute_units(bool is_card) const {
    if (m_facts.compute_units != 0)
      return m_facts.compute_units;
    return m_facts.is_software() ? describe_machine().cores : is_card ? 32 : 8;
  }

  tandem_device_info describe(uint32_t index) const {
    const VkPhysicalDeviceLimits &limits = m_facts.properties.limits;
    const feature_set &has = m_facts.features;
    const bool is_card = m_facts.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    const uint64_t memory_bytes = m_facts.memory.memoryHeaps[m_facts.own_heap()].size;
    const uint32_t group = std::min(
        {limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0], largest_group});
    tandem_device_info info{};
    info.size = sizeof info;
    info.type = m_facts.is_software() ? TANDEM_DEVICE_CPU : TANDEM_DEVICE_GPU;
    info.driver = info.architecture = target;
    info.name = m_facts.properties.deviceName;
    info.vendor = vendor();
    info.driver_version = m_version.c_str();
    info.bus_id = m_facts.bus_id.c_str();
    info.index = index;
    info.vendor_id = m_facts.properties.vendorID;
    info.device_id = m_facts.properties.deviceID;
    info.capabilities =
        capability_bits({{true, TANDEM_HAS_FP16},
                         {true, TANDEM_HAS_SHARED_ALLOCATIONS},
                         {has.core.features.shaderFloat64, TANDEM_HAS_FP64},
                         {has.v12.shaderBufferInt64Atomics && has.v12.shaderSharedInt64Atomics,
                          TANDEM_HAS_ATOMIC64},
                         {true, TANDEM_HAS_FLUSHED_SUBNORMALS},
                         {!is_card && !m_facts.is_software(), TANDEM_HAS_INTEGRATED_MEMORY}});
    info.compute_units = compute_units(is_card);
    info.sub_group_sizes = (2 * m_facts.most_sub_group - 1) & ~7U;
    info.usual_sub_group_size = m_facts.usual_sub_group_size();
    info.matrix_lanes = m_facts.matrix_lanes;
    info.max_group_size = group;
    std::ranges::fill(info.max_local_size, group);
    info.max_object_bytes = TANDEM_VULKAN_PARAMETER_BYTES - uint32_t{TANDEM_VULKAN_OBJECT_OFFSET};
    info.cache_line_bytes = 64;
    info.local_memory_bytes =
        std::min<uint32_t>(limits.maxComputeSharedMemorySize, TANDEM_MOST_LOCAL_BYTES) & ~127U;
    info.memory_bytes = memory_bytes;
    info.max_allocation_bytes =
        std::min({memory_bytes, m_facts.v11.maxMemoryAllocationSize, m_facts.v13.maxBufferSize}) &
        ~(allocation_alignment - 1);
    return info;
  }

  api m_calls;
  device_facts m_facts;
  std::string m_version;
  tandem_device_info m_info;
  std::mutex m_mutex;
  std::atomic<context *> m_context = nullptr;
  std::mutex m_probing;
  std::optional<uint32_t> m_features;
};

std::vector<VkPhysicalDevice> list_devices(const api &calls) {
  uint32_t count = 0;
  // This is the loader's answer if its drivers find no card.
  if (calls.list_devices(calls.instance, &count, nullptr) == VK_ERROR_INITIALIZATION_FAILED)
    return {};
  std::vector<VkPhysicalDevice> handles(count);
  check(calls.list_devices(calls.instance, &count, handles.data()), "listing devices");
  handles.resize(count);
  return handles;
}

} // namespace

// A card may have several Vulkan drivers, of which the loader puts the preferred one first.
findings find_devices() {
  const api calls = api::load();
  findings found;
  uint32_t index = 0;
  for (VkPhysicalDevice handle : list_devices(calls)) {
    try {
      auto made = std::make_unique<device>(calls, handle, index);
      const std::string_view bus_id = made->info().bus_id;
      for (const std::unique_ptr<driver::device> &earlier : found.devices)
        if (!bus_id.empty() && bus_id == earlier->info().bus_id)
          throw error(TANDEM_ERROR_PLATFORM, made->info().name,
                      ": it is the same card as vulkan:", earlier->info().index);
      found.devices.push_back(std::move(made));
    } catch (const error &problem) {
      found.passed_over.push_back(text("vulkan:", index, ": ", problem.what()));
    }
    ++index;
  }
  found.sort_by_strength();
  return found;
}

} // namespace tandem::driver::vulkan
