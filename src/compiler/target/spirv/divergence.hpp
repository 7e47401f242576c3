#pragma once

namespace llvm {
class Function;
}

namespace tandem::compiler::spirv {

/// Gives the module the mark TANDEM_SPIRV_SUB_GROUPS_DIVERGE if it applies. The entry's builtins
/// have been lowered, and it has been simplified since.
void mark_diverging_sub_groups(llvm::Function &entry);

} // namespace tandem::compiler::spirv
