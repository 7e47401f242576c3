// What the devices of CUDA and HIP share, as the one interface follows the other.
#pragma once

#include "driver/driver.hpp"

#include <algorithm>
#include <cctype>

namespace tandem::driver {

template <class Context, class Attribute> class card_device : public device {
public:
  const tandem_device_info &info() const final { return m_info; }

  uint64_t free_memory() final {
    const auto &calls = m_context.enter();
    size_t free = 0, total = 0;
    calls.check(calls.memory_info(&free, &total), "querying free memory");
    return free;
  }

  const char *target_for(const tandem_kernel &kernel) const final {
    const tandem_image *image = image_for(kernel);
    return image ? image->target : nullptr;
  }

  bool overlaps_streams() const final { return true; }

  bool reaches(device &peer, tandem_peer_access access) final {
    const auto &calls = m_context.calls();
    const int other = context_of(peer).card();
    int answer = 0;
    calls.check(calls.peer_query(&answer, m_context.card(), other), "asking for peer access");
    if (answer != 0 && access == TANDEM_PEER_ATOMICS)
      calls.check(calls.link_query(&answer, Context::link_attribute::native_atomics,
                                   m_context.card(), other),
                  "asking for peer access");
    return answer != 0;
  }

  uintptr_t native_handle() final { return m_context.card(); }

protected:
  /// Takes the context's arguments, and fills in the facts that both interfaces give alike.
  template <class... Arguments>
  explicit card_device(const Arguments &...arguments)
      : m_context(arguments...), m_name(read_text(m_context.calls().device_name)),
        m_bus_id(read_text(m_context.calls().device_bus_id)) {
    for (char &digit : m_bus_id)
      digit = static_cast<char>(std::tolower(digit));
    const auto &calls = m_context.calls();
    size_t memory_bytes = 0;
    calls.check(calls.device_memory(&memory_bytes, m_context.card()), "querying a device");
    m_info.size = sizeof m_info;
    m_info.type = TANDEM_DEVICE_GPU;
    m_info.name = m_name.c_str();
    m_info.bus_id = m_bus_id.c_str();
    m_info.capabilities = TANDEM_HAS_FP16 | TANDEM_HAS_FP64 | TANDEM_HAS_ATOMIC64;
    offer_if(Attribute::concurrent_managed_access, TANDEM_HAS_CONCURRENT_SHARED_ACCESS);
    offer_if(Attribute::pageable_memory_access, TANDEM_HAS_SYSTEM_ALLOCATIONS);
    offer_if(Attribute::integrated, TANDEM_HAS_INTEGRATED_MEMORY);
    m_info.compute_units = std::max(m_context.query(Attribute::multiprocessors), 1U);
    m_info.clock_mhz = m_context.query(Attribute::clock_khz) / 1000;
    m_info.max_group_size = m_context.query(Attribute::max_threads_per_block);
    m_info.max_local_size[0] = m_context.query(Attribute::max_block_x);
    m_info.max_local_size[1] = m_context.query(Attribute::max_block_y);
    m_info.max_local_size[2] = m_context.query(Attribute::max_block_z);
    m_info.cache_bytes = m_context.query(Attribute::l2_cache_bytes);
    m_info.memory_bytes = m_info.max_allocation_bytes = memory_bytes;
  }

  static Context &context_of(device &peer) { return static_cast<card_device &>(peer).m_context; }

  void offer_if(Attribute condition, tandem_capability capability) {
    if (m_context.query(condition) != 0)
      m_info.capabilities |= capability;
  }

  Context m_context;
  tandem_device_info m_info{};

private:
  /// Null if the kernel has none that the card can run.
  virtual const tandem_image *image_for(const tandem_kernel &kernel) const = 0;

  std::string read_text(int (*read)(char *, int, int)) const {
    std::array<char, 256> characters{};
    m_context.calls().check(read(characters.data(), characters.size() - 1, m_context.card()),
                            "querying a device");
    return characters.data();
  }

  std::string m_name;
  std::string m_bus_id;
};

} // namespace tandem::driver
