#pragma once

#include "compiler/kernel.hpp"
#include "compiler/target/cpu/cut.hpp"
#include "compiler/target/cpu/lane_layout.hpp"

namespace tandem::compiler::cpu {

struct group_plan {
  lane_layout layout;
  cut_plan cuts;
  bool defers_additions = false;
  bool has_sub_group_parts = false;
  uint64_t group_bytes = 0;             ///< where the work-items' part of the workspace starts
  llvm::MDNode *access_group = nullptr; ///< accesses that do not depend on other work-items
};

/// Builds tandem_cpu_code::entry around `item`, with the attributes of `item`. An optimised
/// function in lockstep is inlined, and left without uses.
llvm::Function *make_group_function(llvm::Function &item, const kernel &k, const group_plan &plan);

} // namespace tandem::compiler::cpu
