// Takes values apart into scalars. Memory keeps its layout.
#pragma once

namespace llvm {
class Function;
}

namespace tandem::compiler::spirv {

void split_aggregates(llvm::Function &entry);
void split_vectors(llvm::Function &entry);

} // namespace tandem::compiler::spirv
