#include "driver/level_zero/device.hpp"

#include "base/arithmetic.hpp"
#include "driver/device_facts.hpp"
#include "driver/image.hpp"
#include "driver/level_zero/foreign_objects.hpp"
#include "driver/level_zero/program.hpp"
#include "driver/level_zero/stream.hpp"
#include "driver/spirv_device.hpp"

#include <cstring>

namespace tandem::driver::level_zero {
namespace {

template <class Handle, class Struct>
Struct ask(ze_result_t (*query)(Handle, Struct *), Handle owner, ze_structure_type_t type) {
  auto answer = tagged<Struct>(type);
  check(query(owner, &answer), "querying a device");
  return answer;
}

struct device_facts {
  const api &calls;
  ze_driver_handle_t driver;
  ze_device_handle_t handle;

  // With this type, the timer's resolution is in ticks a second.
  ze_device_properties_t general =
      ask(calls.device_properties, handle, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2);
  ze_device_compute_properties_t compute =
      ask(calls.compute_properties, handle, ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES);
  ze_device_module_properties_t modules =
      ask(calls.module_properties, handle, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
  ze_device_memory_access_properties_t access =
      ask(calls.access_properties, handle, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES);
  std::vector<ze_command_queue_group_properties_t> engines =
      ask_list(calls.list_engines, handle,
               tagged<ze_command_queue_group_properties_t>(
                   ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES));
  std::vector<ze_driver_extension_properties_t> extensions =
      ask_list(calls.list_extensions, driver);

  std::string name() const { return {general.name, strnlen(general.name, sizeof general.name)}; }

  bool has(std::string_view extension) const {
    return std::ranges::any_of(extensions,
                               [&](const auto &each) { return each.name == extension; });
  }

  // Older drivers do not say.
  std::string bus_id() const {
    auto pci = tagged<ze_pci_ext_properties_t>(ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES);
    if (calls.pci_properties(handle, &pci) != ZE_RESULT_SUCCESS)
      return "";
    return bus_id_text(pci.address.domain, pci.address.bus, pci.address.device,
                       pci.address.function);
  }

  uint32_t api_version() const {
    ze_api_version_t version = ZE_API_VERSION_1_0;
    check(calls.api_version(driver, &version), "querying a driver");
    return version;
  }

  std::string version() const {
    const uint32_t build =
        ask(calls.driver_properties, driver, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES).driverVersion;
    return text(ZE_MAJOR_VERSION(api_version()), ".", ZE_MINOR_VERSION(api_version()), ".",
                build & 0xffff);
  }

  uint32_t compute_engine() const {
    const auto computes = [](const auto &engine) {
      return (engine.flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0;
    };
    return std::ranges::find_if(engines, computes) - engines.begin();
  }

  uint32_t sub_group_sizes() const {
    return spirv_sub_group_sizes(std::span(
        compute.subGroupSizes, std::min<size_t>(compute.numSubGroupSizes, ZE_SUBGROUPSIZE_COUNT)));
  }

  // Intel's driver has this extension in a header of its own.
  bool has_matrix_units() const {
    constexpr uint32_t has_dpas = 2;
    struct {
      uint32_t type = 0x00030013;
      void *next = nullptr;
      uint32_t flags = 0;
    } products;
    if (!has("ZE_intel_experimental_device_module_dp_properties"))
      return false;
    auto all = tagged<ze_device_module_properties_t>(ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
    all.pNext = &products;
    check(calls.module_properties(handle, &all), "querying a device");
    return (products.flags & has_dpas) != 0;
  }

  uint64_t memory_bytes() const {
    uint64_t total = 0;
    for (const auto &memory : ask_list(
             calls.list_memories, handle,
             tagged<ze_device_memory_properties_t>(ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES)))
      total += memory.totalSize;
    return total;
  }

  uint64_t cache_bytes() const {
    uint64_t largest = 0;
    for (const auto &cache :
         ask_list(calls.list_caches, handle,
                  tagged<ze_device_cache_properties_t>(ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES)))
      largest = std::max<uint64_t>(largest, cache.cacheSize);
    return largest;
  }

  uint32_t capabilities() const {
    const ze_memory_access_cap_flags_t shared = access.sharedSingleDeviceAllocCapabilities;
    return capability_bits(
        {{(modules.flags & ZE_DEVICE_MODULE_FLAG_FP16) != 0, TANDEM_HAS_FP16},
         {(modules.flags & ZE_DEVICE_MODULE_FLAG_FP64) != 0, TANDEM_HAS_FP64},
         {(modules.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS) != 0, TANDEM_HAS_ATOMIC64},
         {(shared & ZE_MEMORY_ACCESS_CAP_FLAG_RW) != 0, TANDEM_HAS_SHARED_ALLOCATIONS},
         {(shared & ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT) != 0,
          TANDEM_HAS_CONCURRENT_SHARED_ACCESS},
         {(access.sharedSystemAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW) != 0,
          TANDEM_HAS_SYSTEM_ALLOCATIONS},
         {(general.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) != 0,
          TANDEM_HAS_INTEGRATED_MEMORY}});
  }

  /// What keeps the device from being used, or nothing.
  std::string obstacle() const {
    if (general.type != ZE_DEVICE_TYPE_GPU)
      return "it is no GPU";
    if (modules.spirvVersionSupported < ZE_MAKE_VERSION(1, 2))
      return "it takes no SPIR-V 1.2; install the driver's compiler, or a newer driver";
    if (compute_engine() == engines.size())
      return "it has no queue for kernels";
    if ((access.hostAllocCapabilities & access.deviceAllocCapabilities &
         ZE_MEMORY_ACCESS_CAP_FLAG_RW) == 0)
      return "it lacks host or device allocations";
    if ((sub_group_sizes() & TANDEM_SPIRV_SUB_GROUP_SIZE) == 0)
      return text("it lacks sub-groups of ", TANDEM_SPIRV_SUB_GROUP_SIZE);
    return "";
  }

  card for_context() const {
    return {
        .driver = driver,
        .handle = handle,
        .has_in_order_lists =
            api_version() >= first_version_with_in_order_lists || has(counting_events_extension),
        .has_relaxed_limits = has(ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME),
        .can_round_exactly = (modules.fp32flags & ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT) != 0,
        .compute_engine = compute_engine(),
        // A longer one is quicker to copy than to keep.
        .longest_pattern =
            std::min<uint64_t>(engines[compute_engine()].maxMemoryFillPatternSize, 128),
        .most_groups = {std::max(compute.maxGroupCountX, 1U), std::max(compute.maxGroupCountY, 1U),
                        std::max(compute.maxGroupCountZ, 1U)},
        .usual_allocation_bytes = general.maxMemAllocSize,
        .ticks_per_second = std::max<uint64_t>(general.timerResolution, 1),
        .tick_bits = std::clamp(general.timestampValidBits, 32U, 64U),
    };
  }
};

class device final : public spirv_device {
public:
  device(const device_facts &facts, uint32_t index, ze_context_handle_t adopted = nullptr)
      : m_context(facts.calls, facts.for_context(), adopted), m_name(facts.name()),
        m_version(facts.version()), m_bus_id(facts.bus_id()),
        m_lanes(facts.general.physicalEUSimdWidth), m_info(describe(facts, index)) {}

  const tandem_device_info &info() const override { return m_info; }
  uint32_t lanes_per_unit() const override { return m_lanes; }
  bool overlaps_streams() const override { return true; }

  void release(tandem_memory_kind kind, void *address) noexcept override {
    m_context.release(kind, address);
  }

  std::unique_ptr<driver::stream> make_stream() override {
    return level_zero::make_stream(m_context);
  }

  uintptr_t native_platform() override { return as_bits(m_context.facts().driver); }
  uintptr_t native_handle() override { return as_bits(m_context.facts().handle); }
  uintptr_t native_context() override { return as_bits(m_context.handle()); }

  // A context does not tell its devices, so the program names them.
  bool is_in(uintptr_t) override { return true; }

  std::unique_ptr<driver::device> twin_in(uintptr_t native) override {
    auto *adopted = as_handle<ze_context_handle_t>(native);
    if (m_context.is(adopted))
      return nullptr;
    const device_facts facts{m_context.calls(), m_context.facts().driver, m_context.facts().handle};
    return std::make_unique<device>(facts, m_info.index, adopted);
  }

  std::unique_ptr<driver::stream> adopt_stream(uintptr_t native) override {
    return level_zero::adopt_stream(m_context, as_handle<ze_command_list_handle_t>(native));
  }

  std::shared_ptr<driver::marker> adopt_marker(uintptr_t native) override {
    return level_zero::adopt_marker(m_context, as_handle<ze_event_handle_t>(native));
  }

  foreign_objects *foreign() override { return m_foreign.get(); }

private:
  uint64_t allocated_bytes() const override { return m_context.allocated_bytes(); }

  void *allocate_from_driver(tandem_memory_kind kind, uint64_t bytes) override {
    return m_context.allocate(kind, bytes);
  }

  std::unique_ptr<driver::program> compile(const tandem_kernel &kernel,
                                           const tandem_image &image) override {
    return std::make_unique<program>(m_context, m_info, kernel, image, image_code(image));
  }

  tandem_device_info describe(const device_facts &facts, uint32_t index) const {
    const ze_device_properties_t &general = facts.general;
    // Every group is launched along the first axis.
    const uint32_t group =
        std::max(std::min(facts.compute.maxTotalGroupSize, facts.compute.maxGroupSizeX), 1U);
    const uint64_t memory = facts.memory_bytes();
    return {
        .size = sizeof(tandem_device_info),
        .type = TANDEM_DEVICE_GPU,
        .driver = "level_zero",
        .name = m_name.c_str(),
        .vendor = general.vendorId == intel_vendor_id ? "Intel" : "unknown",
        .driver_version = m_version.c_str(),
        .architecture = "spirv",
        .bus_id = m_bus_id.c_str(),
        .index = index,
        .vendor_id = general.vendorId,
        .capabilities = facts.capabilities(),
        .compute_units = std::max(
            general.numSlices * general.numSubslicesPerSlice * general.numEUsPerSubslice, 1U),
        .clock_mhz = general.coreClockRate,
        .sub_group_sizes = facts.sub_group_sizes(),
        .max_group_size = group,
        .max_local_size = {group, group, group},
        .max_object_bytes = spirv_object_limit(facts.modules.maxArgumentsSize),
        .cache_line_bytes = 64,
        .cache_bytes = facts.cache_bytes(),
        .local_memory_bytes =
            subtract_or_zero(facts.compute.maxSharedLocalMemory, TANDEM_LOCAL_ALIGNMENT),
        .memory_bytes = memory,
        .max_allocation_bytes =
            m_context.facts().has_relaxed_limits ? memory : general.maxMemAllocSize,
        .vector_bytes = 0,
        .usual_sub_group_size = TANDEM_SPIRV_SUB_GROUP_SIZE,
        .device_id = general.deviceId,
        .matrix_lanes = facts.has_matrix_units() ? intel_matrix_lanes(facts.sub_group_sizes()) : 0,
    };
  }

  context m_context;
  std::unique_ptr<foreign_objects> m_foreign = make_foreign_objects(m_context);
  std::string m_name;
  std::string m_version;
  std::string m_bus_id;
  uint32_t m_lanes;
  tandem_device_info m_info;
};

} // namespace

std::unique_ptr<driver::device> make_device(const api &calls, ze_driver_handle_t driver,
                                            ze_device_handle_t handle, uint32_t index) {
  const device_facts facts{calls, driver, handle};
  if (const std::string obstacle = facts.obstacle(); !obstacle.empty())
    throw error(TANDEM_ERROR_PLATFORM, facts.name(), ": ", obstacle);
  return std::make_unique<device>(facts, index);
}

} // namespace tandem::driver::level_zero
