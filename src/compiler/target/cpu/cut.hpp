#pragma once

#include <llvm/Support/Alignment.h>

#include <cstdint>
#include <vector>

namespace llvm {
class Function;
class MDNode;
} // namespace llvm

namespace tandem::compiler::cpu {

/// How the group function must run an item function.
enum class schedule : uint8_t {
  /// All work-items reach the same cuts, so each region between two becomes a loop over them. The
  /// workspace holds one array for each saved value.
  lockstep,
  /// Each work-item has a record in the workspace, which says at which cut it waits.
  independent,
};

/// A record starts with the cut and the three local ids, of 32 bits each.
constexpr uint64_t record_header_bytes = 16;

struct cut_plan {
  schedule order = schedule::lockstep;
  int32_t group_cuts = 0;
  int32_t sub_group_cuts = 0;
  /// In lockstep, for the start and each cut, the cuts that can come next.
  std::vector<std::vector<int32_t>> following = std::vector<std::vector<int32_t>>(1);
  uint64_t item_bytes = 0;
  llvm::Align item_alignment;
  uint64_t uniform_bytes = 0;
  llvm::Align uniform_alignment;
};

/// Makes `item` return at each barrier and resume behind it. What lives across a barrier is
/// computed again if that is cheap, and otherwise saved. Accesses to saved values join
/// `access_group`, if it is not null.
cut_plan cut_at_barriers(llvm::Function &item, llvm::MDNode *access_group);

} // namespace tandem::compiler::cpu
