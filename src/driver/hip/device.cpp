#include "driver/hip/device.hpp"

#include "base/amd_processors.hpp"
#include "base/vendors.hpp"
#include "driver/card_device.hpp"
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

class device final : public card_device<context, device_attribute> {
public:
  device(const api &calls, int card, int version)
      : card_device(calls, card), m_version(version_text(version)),
        m_processor(calls.processor_of(card)), m_targets(targets_for(m_processor, version)),
        m_wave_size(m_context.query(device_attribute::wave_size)) {
    describe();
    if (m_targets.empty())
      throw error(TANDEM_ERROR_PLATFORM, m_info.name, " is ", m_processor,
                  ", for which Tandem has no target; they go from gfx900 to gfx1201");
  }

  // With wavefronts of 32, what HIP counts is pairs of compute units.
  uint32_t lanes_per_unit() const override { return m_wave_size == 32 ? 128 : 64; }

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

  std::unique_ptr<driver::program> load(const tandem_kernel &kernel) override {
    if (const tandem_image *image = image_for(kernel))
      return std::make_unique<program>(m_context, m_info, kernel, *image);
    report_missing_image(kernel, m_info, m_processor);
  }

  std::unique_ptr<driver::stream> make_stream() override { return hip::make_stream(m_context); }

  // Other HIP code in the process may have enabled it.
  void set_peer_access(driver::device &peer, bool is_enabled) override {
    const api &calls = m_context.enter();
    const int other = context_of(peer).card();
    const result outcome = is_enabled ? calls.peer_enable(other, 0) : calls.peer_disable(other);
    if (outcome == peer_already_enabled)
      calls.take_error();
    else
      calls.check(outcome, "changing peer access");
  }

  std::unique_ptr<driver::stream> adopt_stream(uintptr_t native) override {
    return hip::adopt_stream(m_context, as_handle<stream_handle>(native));
  }

  std::shared_ptr<driver::marker> adopt_marker(uintptr_t native) override {
    return hip::adopt_marker(m_context, as_handle<event_handle>(native));
  }

private:
  const tandem_image *image_for(const tandem_kernel &kernel) const override {
    for (const std::string &target : m_targets)
      if (const tandem_image *image = find_image(kernel, target))
        return image;
    return nullptr;
  }

  void describe() {
    constexpr uint32_t parameter_bytes = 4096, hidden_parameter_bytes = 256;
    m_info.driver = "hip";
    if (*m_info.name == '\0') // without amdgpu.ids
      m_info.name = m_processor.c_str();
    m_info.vendor = "AMD";
    m_info.driver_version = m_version.c_str();
    m_info.architecture = m_processor.c_str();
    m_info.index = m_context.card();
    m_info.vendor_id = amd_vendor_id;
    // Where pages cannot move, hipMallocManaged gives pinned memory of the host.
    m_info.capabilities |= TANDEM_HAS_SHARED_ALLOCATIONS;
    m_info.sub_group_sizes = 8 | 16 | 32 | m_wave_size;
    m_info.matrix_lanes = amd_matrix_lanes(m_processor);
    m_info.max_object_bytes = parameter_bytes - hidden_parameter_bytes - sizeof(tandem_frame) -
                              sizeof(tandem_launch_details);
    m_info.cache_line_bytes = m_wave_size == 32 ? 128 : 64;
    m_info.local_memory_bytes = m_context.query(device_attribute::max_shared_bytes);
  }

  std::string m_version;
  std::string m_processor;
  std::vector<std::string> m_targets;
  uint32_t m_wave_size;
};

} // namespace

findings find_devices() {
  const api calls = api::load();
  int version = 0, count = 0;
  result outcome = calls.initialize(0);
  if (outcome == success)
    outcome = calls.device_count(&count);
  if (outcome == no_device || outcome == invalid_device)
    throw error(TANDEM_ERROR_PLATFORM, "HIP found no device; ",
                software_for(vendor_interface::hip).if_empty);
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
