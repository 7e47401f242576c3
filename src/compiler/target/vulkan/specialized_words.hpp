// Turns the words of a kernel's object that it asks to be compiled for into specialization
// constants.
#pragma once

#include <cstdint>
#include <vector>

namespace llvm {
class Function;
}

namespace tandem::compiler::vulkan {

/// For an entry whose accesses are operations. Returns which words of the parameters they are.
std::vector<uint16_t> specialize_words(llvm::Function &entry);

} // namespace tandem::compiler::vulkan
