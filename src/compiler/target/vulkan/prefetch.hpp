// A launch's parameters in a buffer are in no cache, and a kernel misses their lines one by one. So
// its first group fetches them all at once, together with those of the next launches.
#pragma once

namespace llvm {
class Function;
}

namespace tandem::compiler::vulkan {

/// For an entry whose accesses are operations.
void prefetch_parameters(llvm::Function &entry);

} // namespace tandem::compiler::vulkan
