#include "driver/cuda/device.hpp"

#include "base/settings.hpp"
#include "driver/cuda/program.hpp"
#include "driver/cuda/stream.hpp"
#include "driver/image.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

namespace tandem::driver::cuda {
namespace {

constexpr uint32_t oldest_architecture = 75; // the compiler's oldest target
constexpr uint32_t parameter_bytes = 4096;

std::string read_text(const context &card, result (*read)(char *, int, int)) {
  std::array<char, 256> characters{};
  card.calls().check(read(characters.data(), characters.size() - 1, card.card()),
                     "querying a device");
  return characters.data();
}

class device final : public driver::device {
public:
  device(const api &calls, int card, uint32_t index, int version)
      : m_context(calls, card, version), m_name(read_text(m_context, calls.device_name)),
        m_bus_id(read_text(m_context, calls.device_bus_id)),
        m_version(text(version / 1000, ".", version % 1000 / 10)),
        m_architecture(text("sm_", m_context.limits().architecture)) {
    for (char &digit : m_bus_id)
      digit = static_cast<char>(std::tolower(digit));
    check_usable();
    m_info = describe(index);
  }

  const tandem_device_info &info() const override { return m_info; }

  uint64_t free_memory() override {
    const api &calls = m_context.enter();
    size_t free = 0, total = 0;
    calls.check(calls.memory_info(&free, &total), "querying free memory");
    return free;
  }

  void *allocate(tandem_memory_kind kind, uint64_t bytes) override {
    const api &calls = m_context.enter();
    void *pinned = nullptr;
    address start = 0;
    result outcome = out_of_memory;
    if (kind == TANDEM_MEMORY_HOST)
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
    if (kind == TANDEM_MEMORY_HOST)
      calls.free_host(start);
    else
      calls.free_device(address_of(start));
  }

  const char *target_for(const tandem_kernel &kernel) const override {
    const tandem_image *image = image_for(kernel);
    return image ? image->target : nullptr;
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

  uintptr_t native_handle() override { return m_context.card(); }
  uintptr_t native_context() override { return m_context.enter(), address_of(m_context.handle()); }

private:
  const tandem_image *image_for(const tandem_kernel &kernel) const {
    return best_image(kernel, m_context.limits().architecture, m_limit);
  }

  uint32_t usable_architecture() const {
    return std::min(m_context.limits().architecture, m_limit.architecture);
  }

  [[noreturn]] void report_missing_code(const tandem_kernel &kernel) const {
    std::string present = kernel.cpu_code_count != 0 ? "cpu" : "";
    for (const tandem_image *image : std::span(kernel.images, kernel.image_count))
      present += text(present.empty() ? "" : ",", image_target(*image));
    const bool limited = m_limit.architecture <= m_context.limits().architecture;
    throw error(TANDEM_ERROR_KERNEL_NOT_SUPPORTED, "kernel ", kernel.name, " has no code for ",
                m_name, " (", m_architecture,
                limited ? text(", limited by ", settings::max_architecture.name) : "",
                "); compile it with --tandem-targets=", present, present.empty() ? "" : ",", "sm_",
                oldest_architecture);
  }

  void check_usable() const {
    if (m_context.limits().architecture < oldest_architecture)
      throw error(TANDEM_ERROR_PLATFORM, m_name, " is ", m_architecture, "; Tandem needs sm_",
                  oldest_architecture, " or later");
    if (m_context.query(device_attribute::compute_mode) == compute_mode_prohibited)
      throw error(TANDEM_ERROR_PLATFORM, m_name, " is in a mode that prohibits computing");
    if (m_context.query(device_attribute::unified_addressing) == 0)
      throw error(TANDEM_ERROR_PLATFORM, m_name, " does not share the host's address space");
  }

  uint32_t capabilities() const {
    using enum device_attribute;
    uint32_t bits = TANDEM_HAS_FP16 | TANDEM_HAS_FP64 | TANDEM_HAS_ATOMIC64;
    if (m_context.query(managed_memory) != 0)
      bits |= TANDEM_HAS_SHARED_ALLOCATIONS;
    if (m_context.query(concurrent_managed_access) != 0)
      bits |= TANDEM_HAS_CONCURRENT_SHARED_ACCESS;
    if (m_context.query(pageable_memory_access) != 0)
      bits |= TANDEM_HAS_SYSTEM_ALLOCATIONS;
    if (usable_architecture() >= 75)
      bits |= TANDEM_HAS_MATRIX_UNITS;
    if (usable_architecture() >= 90)
      bits |= TANDEM_HAS_EARLY_LAUNCH;
    return bits;
  }

  tandem_device_info describe(uint32_t index) const {
    using enum device_attribute;
    const api &calls = m_context.calls();
    size_t memory_bytes = 0;
    calls.check(calls.device_memory(&memory_bytes, m_context.card()), "querying a device");
    return {
        .size = sizeof(tandem_device_info),
        .type = TANDEM_DEVICE_GPU,
        .driver = "cuda",
        .name = m_name.c_str(),
        .vendor = "NVIDIA",
        .driver_version = m_version.c_str(),
        .architecture = m_architecture.c_str(),
        .bus_id = m_bus_id.c_str(),
        .index = index,
        .vendor_id = 0x10de,
        .capabilities = capabilities(),
        .compute_units = m_context.query(multiprocessors),
        .clock_mhz = m_context.query(clock_khz) / 1000,
        .sub_group_sizes = m_context.query(warp_size),
        .max_group_size = m_context.query(max_threads_per_block),
        .max_local_size = {m_context.query(max_block_x), m_context.query(max_block_y),
                           m_context.query(max_block_z)},
        .max_object_bytes = parameter_bytes - sizeof(tandem_frame),
        .cache_line_bytes = 128,
        .cache_bytes = m_context.query(l2_cache_bytes),
        .local_memory_bytes = m_context.limits().shared_bytes,
        .memory_bytes = memory_bytes,
        .max_allocation_bytes = memory_bytes,
        .vector_bytes = 0,
    };
  }

  context m_context;
  std::string m_name;
  std::string m_bus_id;
  std::string m_version;
  std::string m_architecture;
  ptx_target m_limit = read_architecture_limit().ptx;
  tandem_device_info m_info{};
};

} // namespace

findings find_devices() {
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
      found.devices.push_back(std::make_unique<device>(calls, card, index, version));
    } catch (const error &problem) {
      found.passed_over.push_back(text("cuda:", index, ": ", problem.what()));
    }
  }
  return found;
}

} // namespace tandem::driver::cuda
