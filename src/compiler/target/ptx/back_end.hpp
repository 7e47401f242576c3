// LLVM's optimiser and NVPTX back end, set up for kernels.
#pragma once

#include "compiler/targets.hpp"

#include <memory>
#include <string>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace tandem::compiler::ptx {

std::unique_ptr<llvm::TargetMachine> create_machine(const target &where);
void optimise(llvm::Module &module, llvm::TargetMachine &machine);
std::string emit(llvm::Module &module, llvm::TargetMachine &machine);

} // namespace tandem::compiler::ptx
