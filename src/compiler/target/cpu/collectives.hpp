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

/// Whether the work-items of a sub-group wait for one another.
bool has_exchanges(llvm::Function &item);

/// Turns each shuffle and ballot into a write to the exchange, a sub-group barrier and a read.
void lower_exchanges(llvm::Function &item, uint32_t width);

} // namespace tandem::compiler::cpu
