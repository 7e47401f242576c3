// Decides which forms of a kernel are worth their code.
#pragma once

#include "compiler/target/cpu/instruction_sets.hpp"
#include "compiler/target/cpu/lane_layout.hpp"

#include <vector>

namespace tandem::compiler::cpu {

struct variant {
  const instruction_set *instructions;
  lane_layout layout;
  tandem_cpu_groups groups;
};

/// Why the work-items of `item` had better run one by one, or nothing.
llvm::StringRef reason_not_to_widen(llvm::Function &item, const kernel &k);

/// The vector forms of `item`, from the worst to the best.
std::vector<variant> vector_variants(llvm::Function &item, const kernel &k,
                                     llvm::ArrayRef<instruction_set> sets);

} // namespace tandem::compiler::cpu
