#pragma once

#include "driver/driver.hpp"

namespace tandem::driver::cpu {

inline constexpr uint32_t group_size_limit = 1024;
inline constexpr uint64_t local_memory_limit = 256 << 10;

/// The newest code that a processor of this x86-64 level runs, or null.
const tandem_cpu_code *best_code(const tandem_kernel &kernel, uint32_t level);

class program final : public driver::program {
public:
  program(const tandem_cpu_code &code, uint32_t cores) : m_code(code), m_cores(cores) {}

  uint64_t max_group_size() const override { return group_size_limit; }
  uint64_t max_local_bytes() const override { return local_memory_limit; }
  extent range_group(const extent &global_size) const override;

  const tandem_cpu_code &code() const { return m_code; }

private:
  tandem_cpu_code m_code;
  uint32_t m_cores;
};

} // namespace tandem::driver::cpu
