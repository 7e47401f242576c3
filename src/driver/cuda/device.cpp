#include "driver/cuda/device.hpp"

#include "base/settings.hpp"
#include "base/words.hpp"
#include "driver/card_device.hpp"
#include "driver/cuda/early_start.hpp"
#include "driver/cuda/marker.hpp"
#include "driver/cuda/program.hpp"
#include "driver/cuda/stream.hpp"
#include "driver/device_facts.hpp"
#include "driver/image.hpp"
#include "driver/image_choice.hpp"

#include <algorithm>
#include <bit>
#include <sstream>

namespace tandem::driver::cuda {
namespace {

constexpr uint32_t oldest_architecture = 60; // the compiler's oldest target

// CUDA 12.1 raised the limit to 32,764 from sm_70 on. The frame at its end is aligned to 8.
uint32_t parameter_bytes(int version, uint32_t architecture) {
  return version >= 12010 && architecture >= 70 ? 32760 : 4096;
}

// Turing's smaller chips take the matrix instructions, but run them slowly on their other units.
// Only the name tells them apart.
bool is_turing_without_tensor_cores(const std::string &name) {
  std::istringstream words(name);
  for (std::string word; words >> word;)
    if (is_one_of(word, {"GTX", "MX450", "MX550", "T400", "T500", "T550", "T600", "T1000", "T1200",
                         "T2000", "30HX"}))
      return true;
  return false;
}

class device final : public card_device<context, device_attribute> {
public:
  device(const api &calls, int card, uint32_t index, int version, const architecture_limit &limit)
      : card_device(calls, card, version, limit), m_limit(limit),
        m_version(text(version / 1000, ".", version % 1000 / 10)),
        m_architecture(text("sm_", reported_architecture())) {
    check_usable();
    describe(index, version);
  }

  void *allocate(tandem_memory_kind kind, uint64_t bytes) override {
    const api &calls = m_context.enter();
    void *pinned = nullptr;
    address start = 0;
    result outcome = out_of_memory;
    if (is_pinned(kind))
      outcome = calls.allocate_host(&pinned, bytes, host_portable_and_mapped);
    else if (kind == TANDEM_MEMORY_DEVICE)
      outcome = calls.allocate_device(&start, bytes);
    else if (bytes <= free_memory()) // oversubscribed managed memory can hang the card
      outcome = calls.allocate_managed(&start, bytes, attach_global);
    if (outcome == out_of_memory)
      return nullptr;
    calls.check(outcome, "allocating memory");
    return pinned ? pinned : std::bit_cast<void *>(start);
  }

  void release(tandem_memory_kind kind, void *start) noexcept override {
    const api &calls = m_context.reenter();
    if (is_pinned(kind))
      calls.free_host(start);
    else
      calls.free_device(address_of(start));
  }

  std::unique_ptr<driver::program> load(const tandem_kernel &kernel) override {
    const tandem_image *image = image_for(kernel);
    if (!image)
      report_missing_code(kernel);
    return std::make_unique<program>(m_context, kernel, *image);
  }

  std::unique_ptr<driver::stream> make_stream() override {
    return std::make_unique<stream>(m_context);
  }

  std::unique_ptr<graph> build_graph(std::span<const operation> operations) override {
    return stream::build_graph(m_context, operations);
  }

  uint32_t sub_group_sizes_for(const tandem_kernel &kernel) const override {
    return m_info.sub_group_sizes | (kernel.traits & TANDEM_KERNEL_DIVIDES_WARPS ? 8 | 16 : 0);
  }

  // Other CUDA code in the process may have enabled it.
  void set_peer_access(driver::device &peer, bool is_enabled) override {
    context &other = context_of(peer);
    other.enter();
    const api &calls = m_context.enter();
    const result outcome =
        is_enabled ? calls.peer_enable(other.handle(), 0) : calls.peer_disable(other.handle());
    if (outcome != peer_already_enabled)
      calls.check(outcome, "changing peer access");
  }

  uintptr_t native_context() override { return m_context.enter(), as_bits(m_context.handle()); }

  bool is_in(uintptr_t native) override { return m_context.is(as_handle<context_handle>(native)); }

  // A default stream is that of the current context, if there is one.
  std::unique_ptr<driver::stream> adopt_stream(uintptr_t native) override {
    const api &calls = m_context.calls();
    const auto handle = as_handle<stream_handle>(native);
    context_handle owner = nullptr;
    calls.check(native <= last_default_stream ? calls.context_current(&owner)
                                              : calls.stream_context(handle, &owner),
                "looking at the program's stream");
    if (owner && !m_context.is(owner))
      return nullptr;
    m_context.enter();
    return std::make_unique<stream>(m_context, handle);
  }

  std::shared_ptr<driver::marker> adopt_marker(uintptr_t native) override {
    return std::make_shared<marker>(m_context, as_handle<event_handle>(native));
  }

private:
  const tandem_image *image_for(const tandem_kernel &kernel) const override {
    return best_image(kernel, m_context.limits().architecture, m_context.limits().newest_code);
  }

  // On Windows, under WSL and on some Jetsons, the host crashes if it touches any managed memory
  // while any kernel runs. SYCL forbids that only for memory that the kernel uses.
  bool is_pinned(tandem_memory_kind kind) const {
    return kind == TANDEM_MEMORY_HOST ||
           (kind == TANDEM_MEMORY_SHARED &&
            (m_info.capabilities & TANDEM_HAS_CONCURRENT_SHARED_ACCESS) == 0);
  }

  uint32_t usable_architecture() const { return m_context.limits().newest_code.architecture; }

  uint32_t reported_architecture() const {
    const uint32_t imitated = m_limit.card.architecture;
    return imitated != 0 ? imitated : m_context.limits().architecture;
  }

  bool has_matrix_units() const {
    return usable_architecture() >= 75 && !m_limit.card.lacks_tensor_cores &&
           (m_context.limits().architecture > 75 || !is_turing_without_tensor_cores(m_info.name));
  }

  [[noreturn]] void report_missing_code(const tandem_kernel &kernel) const {
    const bool is_limited = m_limit.ptx.architecture <= m_context.limits().architecture;
    report_missing_image(
        kernel, m_info, text("sm_", usable_architecture() >= 75 ? 75 : oldest_architecture),
        text(", ", m_architecture,
             is_limited ? text(", limited by ", settings::max_architecture.name) : ""));
  }

  void check_usable() const {
    if (m_context.limits().architecture < oldest_architecture)
      throw error(TANDEM_ERROR_PLATFORM, m_info.name, " is sm_", m_context.limits().architecture,
                  "; Tandem needs sm_", oldest_architecture, " or later");
    if (m_context.query(device_attribute::compute_mode) == compute_mode_prohibited)
      throw error(TANDEM_ERROR_PLATFORM, m_info.name, " is in a mode that prohibits computing");
    if (m_context.query(device_attribute::unified_addressing) == 0)
      throw error(TANDEM_ERROR_PLATFORM, m_info.name, " does not share the host's address space");
  }

  void describe(uint32_t index, int version) {
    m_info.driver = "cuda";
    m_info.vendor = "NVIDIA";
    m_info.driver_version = m_version.c_str();
    m_info.architecture = m_architecture.c_str();
    m_info.index = index;
    m_info.vendor_id = nvidia_vendor_id;
    offer_if(device_attribute::managed_memory, TANDEM_HAS_SHARED_ALLOCATIONS);
    m_info.capabilities |= capability_bits(
        {{has_matrix_units(), TANDEM_HAS_MATRIX_UNITS},
         {usable_architecture() >= first_architecture_with_early_start, TANDEM_HAS_EARLY_LAUNCH}});
    m_info.sub_group_sizes = m_context.query(device_attribute::warp_size);
    m_info.matrix_lanes = has_matrix_units() ? m_info.sub_group_sizes : 0;
    m_info.max_object_bytes =
        parameter_bytes(version, usable_architecture()) - sizeof(tandem_frame);
    m_info.cache_line_bytes = 128;
    m_info.local_memory_bytes = m_context.limits().shared_bytes;
    if (m_limit.card.units != 0)
      m_info.compute_units = m_limit.card.units;
    if (!m_limit.card.name.empty()) {
      m_imitating_name = text(m_info.name, " as ", m_limit.card.name);
      m_info.name = m_imitating_name.c_str();
    }
  }

  architecture_limit m_limit;
  std::string m_version;
  std::string m_architecture;
  std::string m_imitating_name;
};

} // namespace

findings find_devices() {
  const architecture_limit limit = read_architecture_limit();
  const api calls = api::load();
  int version = 0, count = 0;
  calls.check(calls.initialize(0), "starting");
  calls.check(calls.driver_version(&version), "starting");
  calls.check(calls.device_count(&count), "counting devices");
  findings found;
  for (int index = 0; index < count; ++index) {
    try {
      int card = 0;
      calls.check(calls.device_get(&card, index), "querying a device");
      found.devices.push_back(std::make_unique<device>(calls, card, index, version, limit));
    } catch (const error &problem) {
      found.passed_over.push_back(text("cuda:", index, ": ", problem.what()));
    }
  }
  return found;
}

} // namespace tandem::driver::cuda
