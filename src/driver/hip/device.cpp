#include "driver/hip/device.hpp"

#include "driver/device_facts.hpp"
#include "driver/hip/architecture.hpp"
#include "driver/hip/program.hpp"
#include "driver/hip/stream.hpp"
#include "driver/image_choice.hpp"

#include <tandem/abi/launch_details.h>

namespace tandem::driver::hip {
namespace {

std::string version_text(int version) {
  return text(version / version_number(1, 0), ".", version / version_number(0, 1) % 100);
}

std::string read_text(const context &card, result (*read)(char *, int, int)) {
  std::array<char, 256> characters{};
  card.calls().check(read(characters.data(), characters.size() - 1, card.card()),
                     "querying a device");
  return characters.data();
}

class device final : public driver::device {
public:
  device(const api &calls, int card, int version)
      : m_context(calls, card), m_name(read_text(m_context, calls.device_name)),
        m_bus_id(read_text(m_context, calls.device_bus_id)), m_version(version_text(version)),
        m_processor(calls.processor_of(card)), m_targets(targets_for(m_processor, version)),
        m_wave_size(m_context.query(device_attribute::wave_size)), m_info(describe()) {
    if (m_targets.empty())
      throw error(TANDEM_ERROR_PLATFORM, m_name, " is ", m_processor,
                  ", for which Tandem has no target; they go from gfx900 to gfx1201");
  }

  const tandem_device_info &info() const override { return m_info; }
  // With wavefronts of 32, what HIP counts is pairs of compute units.
  uint32_t lanes_per_unit() const override { return m_wave_size == 32 ? 128 : 64; }

  uint64_t free_memory() override {
    const api &calls = m_context.enter();
    size_t free = 0, total = 0;
    calls.check(calls.memory_info(&free, &total), "querying free memory");
    return free;
  }

  void *allocate(tandem_memory_kind kind, uint64_t bytes) override {
    const api &calls = m_context.enter();
    void *start = nullptr;
    const result outcome = kind == TANDEM_MEMORY_HOST
                               ? calls.allocate_host(&start, bytes, host_portable_mapped_coherent)
                           : kind == TANDEM_MEMORY_DEVICE
                               ? calls.allocate_device(&start, bytes)
                               : calls.allocate_managed(&start, bytes, attach_global);
    if (outcome == out_of_memory)
      return calls.take_error(), nullptr;
    calls.check(outcome, "allocating memory");
    return start;
  }

  void release(tandem_memory_kind kind, void *start) noexcept override {
    const api &calls = m_context.enter();
    (kind == TANDEM_MEMORY_HOST ? calls.free_host : calls.free_device)(start);
  }

  const char *target_for(const tandem_kernel &kernel) const override {
    const tandem_image *image = image_for(kernel);
    return image ? image->target : nullptr;
  }

  std::unique_ptr<driver::program> load(const tandem_kernel &kernel) override {
    if (const tandem_image *image = image_for(kernel))
      return std::make_unique<program>(m_context, m_info, kernel, *image);
    report_missing_image(kernel, m_info, m_processor);
  }

  std::unique_ptr<driver::stream> make_stream() override { return hip::make_stream(m_context); }
  uintptr_t native_handle() override { return m_context.card(); }

private:
  const tandem_image *image_for(const tandem_kernel &kernel) const {
    for (const std::string &target : m_targets)
      if (const tandem_image *image = find_image(kernel, target))
        return image;
    return nullptr;
  }

  // Where pages cannot move, hipMallocManaged gives pinned memory of the host.
  uint32_t capabilities() const {
    using enum device_attribute;
    return TANDEM_HAS_FP16 | TANDEM_HAS_FP64 | TANDEM_HAS_ATOMIC64 | TANDEM_HAS_SHARED_ALLOCATIONS |
           capability_bits(
               {{m_context.query(concurrent_managed_access) != 0,
                 TANDEM_HAS_CONCURRENT_SHARED_ACCESS},
                {m_context.query(pageable_memory_access) != 0, TANDEM_HAS_SYSTEM_ALLOCATIONS},
                {m_context.query(integrated) != 0, TANDEM_HAS_INTEGRATED_MEMORY}});
  }

  tandem_device_info describe() const {
    using enum device_attribute;
    constexpr uint32_t parameter_bytes = 4096, hidden_parameter_bytes = 256;
    const api &calls = m_context.calls();
    size_t memory_bytes = 0;
    calls.check(calls.device_memory(&memory_bytes, m_context.card()), "querying a device");
    return {
        .size = sizeof(tandem_device_info),
        .type = TANDEM_DEVICE_GPU,
        .driver = "hip",
        .name = m_name.empty() ? m_processor.c_str() : m_name.c_str(), // without amdgpu.ids
        .vendor = "AMD",
        .driver_version = m_version.c_str(),
        .architecture = m_processor.c_str(),
        .bus_id = m_bus_id.c_str(),
        .index = static_cast<uint32_t>(m_context.card()),
        .vendor_id = amd_vendor_id,
        .capabilities = capabilities(),
        .compute_units = std::max(m_context.query(multiprocessors), 1U),
        .clock_mhz = m_context.query(clock_khz) / 1000,
        .sub_group_sizes = 8 | 16 | 32 | m_wave_size,
        .max_group_size = m_context.query(max_threads_per_block),
        .max_local_size = {m_context.query(max_block_x), m_context.query(max_block_y),
                           m_context.query(max_block_z)},
        .max_object_bytes = parameter_bytes - hidden_parameter_bytes - sizeof(tandem_frame) -
                            sizeof(tandem_launch_details),
        .cache_line_bytes = m_wave_size == 32 ? 128U : 64U,
        .cache_bytes = m_context.query(l2_cache_bytes),
        .local_memory_bytes = m_context.query(max_shared_bytes),
        .memory_bytes = memory_bytes,
        .max_allocation_bytes = memory_bytes,
        .vector_bytes = 0,
    };
  }

  context m_context;
  std::string m_name;
  std::string m_bus_id;
  std::string m_version;
  std::string m_processor;
  std::vector<std::string> m_targets;
  uint32_t m_wave_size;
  tandem_device_info m_info;
};

} // namespace

findings find_devices() {
  const api calls = api::load();
  int version = 0, count = 0;
  result outcome = calls.initialize(0);
  if (outcome == success)
    outcome = calls.device_count(&count);
  if (outcome == no_device || outcome == invalid_device)
    throw error(TANDEM_ERROR_PLATFORM,
                "HIP found no device; an AMD GPU needs access to /dev/kfd and /dev/dri");
  calls.check(outcome, "starting");
  calls.check(calls.runtime_version(&version), "starting");
  // Earlier ones know neither the fifth version of code objects nor its way to print.
  if (version < version_number(5, 7))
    throw error(TANDEM_ERROR_PLATFORM, "HIP ", version_text(version),
                " is too old; install ROCm 5.7 or later");
  findings found;
  for (int card = 0; card < count; ++card) {
    try {
      found.devices.push_back(std::make_unique<device>(calls, card, version));
    } catch (const error &problem) {
      found.passed_over.push_back(text("hip:", card, ": ", problem.what()));
    }
  }
  found.sort_by_strength();
  return found;
}

} // namespace tandem::driver::hip
