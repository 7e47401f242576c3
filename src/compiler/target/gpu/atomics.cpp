#include "compiler/target/gpu/atomics.hpp"

#include "compiler/builtins.hpp"
#include "compiler/target/atomics.hpp"

#include <llvm/IR/IRBuilder.h>

namespace tandem::compiler::gpu {

using namespace llvm;

void lower_atomic_builtins(Function &entry) {
  for (const auto [call, which] : builtin_calls(entry)) {
    if (which != builtin::atomic && which != builtin::compare_exchange && which != builtin::fence)
      continue;
    const auto [order, scope] = read_consistency(*call);
    const StringRef name = scope == TANDEM_SCOPE_SYSTEM   ? ""
                           : scope == TANDEM_SCOPE_DEVICE ? "device"
                                                          : "block";
    const SyncScope::ID llvm_scope = entry.getContext().getOrInsertSyncScopeID(name);
    if (which != builtin::fence) {
      replace_atomic(*call, llvm_scope);
      continue;
    }
    if (order != AtomicOrdering::Monotonic && scope != TANDEM_SCOPE_WORK_ITEM)
      IRBuilder<>(call).CreateFence(order, llvm_scope);
    call->eraseFromParent();
  }
}

} // namespace tandem::compiler::gpu
