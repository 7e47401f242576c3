#include "driver/basic_program.hpp"

#include "base/arithmetic.hpp"

#include <bit>

namespace tandem::driver {

void basic_program::set_limits(uint64_t group_size, uint64_t static_local_bytes) {
  m_max_group_size =
      std::min<uint64_t>(group_size != 0 ? group_size : UINT64_MAX, m_info.max_group_size);
  m_max_local_bytes = subtract_or_zero(m_info.local_memory_bytes, static_local_bytes);
}

// A processor pays for each group that it starts, so it gets larger ones.
extent basic_program::range_group(const extent &global_size) const {
  const uint64_t total = global_size[0] * global_size[1] * global_size[2];
  const uint64_t most = m_info.type == TANDEM_DEVICE_CPU ? 4096 : 256;
  const uint64_t wanted = std::clamp<uint64_t>(total / m_info.compute_units, 64, most);
  const uint32_t *axes = m_info.max_local_size;
  return shape_group(global_size, std::bit_floor(std::min(wanted, m_max_group_size)),
                     {axes[0], axes[1], axes[2]});
}

void check_not_aborted(uint32_t &flag) {
  if (std::atomic_ref(flag).load(std::memory_order_relaxed) != 0)
    throw error(TANDEM_ERROR_RUNTIME, "a kernel called abort, or an assertion in it failed");
}

} // namespace tandem::driver
