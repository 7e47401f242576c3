// Reduces shuffles and ballots to barriers.
#pragma once

#include <cstdint>

namespace llvm {
class Function;
}

namespace tandem::compiler::cpu {

/// Folds the width, and with it all that a sub-group of one work-item does. Returns whether
/// anything was replaced.
bool fold_sub_group_width(llvm::Function &item, uint32_t width);

/// Whether the size of a sub-group can matter to the kernel.
bool sees_sub_groups(llvm::Function &item);

/// Code from CUDA marks local memory volatile where a warp shares it without a barrier. This puts a
/// sub-group barrier before each such access, unless the kernel sees sub-groups. Returns whether it
/// added any.
bool keep_volatile_accesses_in_step(llvm::Function &item);

/// Code from GPUs fills local memory, and with no barrier starts a loop that reads other lanes'
/// values and ends each round in a sub-group barrier. This has such rounds start in one too.
void start_rounds_in_step(llvm::Function &item);

/// Whether the work-items of a sub-group wait for one another.
bool has_exchanges(llvm::Function &item);

/// Turns each shuffle and ballot into a write to the exchange, a sub-group barrier and a read.
void lower_exchanges(llvm::Function &item, uint32_t width);

} // namespace tandem::compiler::cpu
