// For the entries whose third parameter points to a tandem_launch_details.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace tandem::compiler::gpu {

llvm::Value *load_local_size(llvm::IRBuilder<> &builder, uint32_t axis);

/// Makes a work-item that would trap tell the host, and return.
void leave_at_traps(llvm::Function &entry);

} // namespace tandem::compiler::gpu
