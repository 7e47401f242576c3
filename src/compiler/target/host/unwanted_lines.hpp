#pragma once

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace tandem::compiler {

/// For a build that tracks lines only for the errors in kernels. Drops them once the kernels are
/// compiled, as they slow every later pass down.
void drop_lines_after_kernels(llvm::PassBuilder &builder);

} // namespace tandem::compiler
