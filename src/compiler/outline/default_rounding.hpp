#pragma once

namespace llvm {
class Function;
}

namespace tandem::compiler {

/// Undoes -frounding-math and -ffp-model=strict. A GPU has no floating-point environment.
void assume_default_rounding(llvm::Function &function);

} // namespace tandem::compiler
