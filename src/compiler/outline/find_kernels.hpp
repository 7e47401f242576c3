#pragma once

#include "compiler/kernel.hpp"

#include <vector>

namespace llvm {
class CallInst;
class Module;
} // namespace llvm

namespace tandem::compiler {

struct kernel_request {
  llvm::CallInst *call; ///< to __tandem_kernel
  kernel described;
};

/// Reads each call to __tandem_kernel, and removes the front end's annotations from the module.
std::vector<kernel_request> find_kernels(llvm::Module &module);

} // namespace tandem::compiler
