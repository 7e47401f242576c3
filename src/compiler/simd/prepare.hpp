// Brings a scalar function into the forms that the vectoriser needs.
#pragma once

namespace llvm {
class Function;
}

namespace tandem::compiler::simd {

/// Optimises `function` in ways that do not depend on the number of lanes, and takes short vectors
/// and copies of memory apart.
void simplify_for_lanes(llvm::Function &function);

/// Leaves at most one return, and only natural loops in LCSSA form. Each has a preheader, and a
/// latch that does nothing but go back. All returns must give the same constant.
void normalise_control(llvm::Function &function);

} // namespace tandem::compiler::simd
