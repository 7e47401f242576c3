#include "driver/opencl/device.hpp"

#include "base/arithmetic.hpp"
#include "base/graphics_cards.hpp"
#include "driver/device_facts.hpp"
#include "driver/image.hpp"
#include "driver/opencl/foreign_objects.hpp"
#include "driver/opencl/program.hpp"
#include "driver/opencl/stream.hpp"
#include "driver/spirv_device.hpp"

#include <algorithm>

namespace tandem::driver::opencl {
namespace {

class device_facts {
public:
  device_facts(const api &calls, cl_device_id handle)
      : m_query(calls.device_query), m_handle(handle) {}

  template <class Value> Value get(cl_device_info what) const {
    return ask<Value>(m_query, m_handle, what);
  }
  std::string words(cl_device_info what) const { return ask_text(m_query, m_handle, what); }

  bool lists(cl_device_info what, const char *word) const {
    return text(" ", words(what), " ").find(text(" ", word, " ")) != std::string::npos;
  }
  bool has(const char *extension) const { return lists(CL_DEVICE_EXTENSIONS, extension); }
  bool is(cl_device_type type) const { return (get<cl_device_type>(CL_DEVICE_TYPE) & type) != 0; }
  bool reaches(cl_device_info memory,
               cl_bitfield access = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL) const {
    return (get<cl_bitfield>(memory) & access) != 0;
  }

  memory_model model() const {
    return has("cl_intel_unified_shared_memory") &&
                   reaches(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL) &&
                   reaches(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL)
               ? memory_model::usm
               : memory_model::svm;
  }

  uint32_t sub_group_sizes() const {
    return spirv_sub_group_sizes(
        ask_list<size_t>(m_query, m_handle, CL_DEVICE_SUB_GROUP_SIZES_INTEL));
  }

  // Every group is launched along the first axis.
  uint32_t max_group_size() const {
    const auto axes = ask_list<size_t>(m_query, m_handle, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    return std::clamp<size_t>(get<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), 1,
                              axes.empty() ? 1 : std::max<size_t>(axes[0], 1));
  }

  std::string bus_id() const {
    if (!has("cl_khr_pci_bus_info"))
      return "";
    const auto place = get<cl_device_pci_bus_info_khr>(CL_DEVICE_PCI_BUS_INFO_KHR);
    return bus_id_text(place.pci_domain, place.pci_bus, place.pci_device, place.pci_function);
  }

  uint32_t capabilities() const {
    constexpr cl_device_info shared = CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL;
    const bool is_svm = model() == memory_model::svm;
    return capability_bits(
        {{has("cl_khr_fp16"), TANDEM_HAS_FP16},
         {has("cl_khr_fp64"), TANDEM_HAS_FP64},
         {has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
          TANDEM_HAS_ATOMIC64},
         {is_svm || reaches(shared), TANDEM_HAS_SHARED_ALLOCATIONS},
         {!is_svm && reaches(shared, CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL),
          TANDEM_HAS_CONCURRENT_SHARED_ACCESS},
         {is_svm ? reaches(CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)
                 : reaches(CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL),
          TANDEM_HAS_SYSTEM_ALLOCATIONS},
         {is(CL_DEVICE_TYPE_GPU) && get<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE,
          TANDEM_HAS_INTEGRATED_MEMORY}});
  }

  /// What keeps the device from being used, or nothing.
  std::string obstacle() const {
    const std::string newer = "; a newer driver may have it";
    if (!lists(CL_DEVICE_IL_VERSION, "SPIR-V_1.2"))
      return "it takes no SPIR-V 1.2" +
             (get<cl_uint>(CL_DEVICE_VENDOR_ID) == nvidia_vendor_id
                  ? "; Tandem runs NVIDIA's cards through the driver cuda"
                  : newer);
    if (!is(CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU))
      return "it is neither a GPU nor a CPU";
    if (get<cl_bool>(CL_DEVICE_AVAILABLE) == CL_FALSE)
      return "its driver says that it is not available";
    if (get<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE)
      return "its driver has no compiler; install the rest of the driver";
    if (get<cl_uint>(CL_DEVICE_ADDRESS_BITS) != 64)
      return "its addresses do not have 64 bits";
    if (model() == memory_model::svm &&
        !reaches(CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_FINE_GRAIN_BUFFER))
      return "it lacks both cl_intel_unified_shared_memory and fine-grained SVM" + newer;
    for (const char *extension : {"cl_intel_subgroups", "cl_intel_required_subgroup_size"})
      if (!has(extension))
        return text("it lacks ", extension, newer);

    if ((sub_group_sizes() & TANDEM_SPIRV_SUB_GROUP_SIZE) == 0)
      return text("it lacks sub-groups of ", TANDEM_SPIRV_SUB_GROUP_SIZE);
    return "";
  }

private:
  decltype(api::device_query) m_query;
  cl_device_id m_handle;
};

class device final : public spirv_device {
public:
  device(const api &calls, cl_device_id handle, const device_facts &facts, uint32_t index,
         cl_context adopted = nullptr)
      : m_context(calls, handle, facts.model(), adopted), m_name(facts.words(CL_DEVICE_NAME)),
        m_vendor(facts.words(CL_DEVICE_VENDOR)), m_version(facts.words(CL_DRIVER_VERSION)),
        m_bus_id(facts.bus_id()), m_info(describe(facts, index)) {}

  const tandem_device_info &info() const override { return m_info; }
  // What OpenCL calls a unit is one of Intel's vector engines.
  uint32_t lanes_per_unit() const override { return 8; }

  void release(tandem_memory_kind, void *address) noexcept override {
    m_context.allocations().release(address);
  }

  std::unique_ptr<driver::stream> make_stream() override { return opencl::make_stream(m_context); }

  uintptr_t native_platform() override { return m_context.query<uintptr_t>(CL_DEVICE_PLATFORM); }
  uintptr_t native_handle() override { return as_bits(m_context.device()); }

  uintptr_t native_context() override {
    check(m_context.calls().context_retain(m_context.handle()), "sharing a context");
    return as_bits(m_context.handle());
  }

  bool is_in(uintptr_t native) override {
    const auto members = ask_list<cl_device_id>(m_context.calls().context_query,
                                                as_handle<cl_context>(native), CL_CONTEXT_DEVICES);
    return std::ranges::find(members, m_context.device()) != members.end();
  }

  std::unique_ptr<driver::device> twin_in(uintptr_t native) override {
    auto *adopted = as_handle<cl_context>(native);
    if (m_context.is(adopted))
      return nullptr;
    const device_facts facts(m_context.calls(), m_context.device());
    return std::make_unique<device>(m_context.calls(), m_context.device(), facts, m_info.index,
                                    adopted);
  }

  std::unique_ptr<driver::stream> adopt_stream(uintptr_t native) override {
    return opencl::adopt_stream(m_context, as_handle<cl_command_queue>(native));
  }

  std::shared_ptr<driver::marker> adopt_marker(uintptr_t native) override {
    return opencl::adopt_marker(m_context, as_handle<cl_event>(native));
  }

  foreign_objects *foreign() override { return m_foreign.get(); }

private:
  uint64_t allocated_bytes() const override { return m_context.allocated_bytes(); }

  void *allocate_from_driver(tandem_memory_kind kind, uint64_t bytes) override {
    return m_context.allocations().allocate(kind, bytes);
  }

  std::unique_ptr<driver::program> compile(const tandem_kernel &kernel,
                                           const tandem_image &image) override {
    return std::make_unique<program>(m_context, m_info, kernel, image, image_code(image));
  }

  tandem_device_info describe(const device_facts &facts, uint32_t index) const {
    const uint32_t group = facts.max_group_size();
    return {
        .size = sizeof(tandem_device_info),
        .type = facts.is(CL_DEVICE_TYPE_GPU) ? TANDEM_DEVICE_GPU : TANDEM_DEVICE_CPU,
        .driver = "opencl",
        .name = m_name.c_str(),
        .vendor = m_vendor.c_str(),
        .driver_version = m_version.c_str(),
        .architecture = "spirv",
        .bus_id = m_bus_id.c_str(),
        .index = index,
        .vendor_id = facts.get<cl_uint>(CL_DEVICE_VENDOR_ID),
        .capabilities = facts.capabilities(),
        .compute_units = std::max(facts.get<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), 1U),
        .clock_mhz = facts.get<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY),
        .sub_group_sizes = facts.sub_group_sizes(),
        .max_group_size = group,
        .max_local_size = {group, group, group},
        .max_object_bytes = spirv_object_limit(facts.get<size_t>(CL_DEVICE_MAX_PARAMETER_SIZE)),
        .cache_line_bytes = facts.get<cl_uint>(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE),
        .cache_bytes = facts.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
        .local_memory_bytes =
            subtract_or_zero(facts.get<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE), TANDEM_LOCAL_ALIGNMENT),
        .memory_bytes = facts.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_allocation_bytes = subtract_or_zero(facts.get<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                                                 allocation_alignment),
        .vector_bytes = 0,
        .usual_sub_group_size = TANDEM_SPIRV_SUB_GROUP_SIZE,
        .device_id = 0,
        .matrix_lanes = facts.has("cl_intel_subgroup_matrix_multiply_accumulate")
                            ? intel_matrix_lanes(facts.sub_group_sizes())
                            : 0,
    };
  }

  context m_context;
  std::unique_ptr<foreign_objects> m_foreign = make_foreign_objects(m_context);
  std::string m_name;
  std::string m_vendor;
  std::string m_version;
  std::string m_bus_id;
  tandem_device_info m_info;
};

} // namespace

std::unique_ptr<driver::device> make_device(api calls, cl_platform_id platform, cl_device_id handle,
                                            uint32_t index) {
  const device_facts facts(calls, handle);
  if (const std::string obstacle = facts.obstacle(); !obstacle.empty())
    throw error(TANDEM_ERROR_PLATFORM, obstacle);
  if (facts.model() == memory_model::usm)
    calls.load_usm(platform);
  return std::make_unique<device>(calls, handle, facts, index);
}

} // namespace tandem::driver::opencl
