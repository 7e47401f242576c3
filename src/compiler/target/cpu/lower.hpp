#pragma once

#include "compiler/kernel.hpp"

#include <cstdint>
#include <vector>

namespace tandem::compiler {

/// The contents of a tandem_cpu_code.
struct cpu_code {
  llvm::Function *entry = nullptr;
  uint32_t instruction_set = TANDEM_ISA_BASELINE;
  uint64_t group_bytes = 0;
  uint64_t item_bytes = 0;
  uint32_t lanes = 1;
  tandem_cpu_groups groups{.least_row = 0, .least_items = 0, .row_multiple = 1};
};

/// Adds beside `k.entry` the functions that run `k` on the CPU, the baseline first. They call no
/// builtin, and count on the normal pipeline to optimise them. `k.entry` does not change.
std::vector<cpu_code> lower_for_cpu(kernel k, uint32_t vector_sets);

} // namespace tandem::compiler
