// The host's ABI packs small structs into integers of 64 bits, and drivers do not all see through
// the shifts that remain.
#pragma once

namespace llvm {
class Function;
}

namespace tandem::compiler::vulkan {

/// Takes words from where they were before they were packed. It leaves the packing to die.
void bypass_word_pairs(llvm::Function &function);

} // namespace tandem::compiler::vulkan
