// LLVM's optimiser and code generators, set up for kernels that are compiled to the end.
#pragma once

#include "compiler/kernel.hpp"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/CodeGen.h>

#include <memory>
#include <string>

namespace llvm {
class Module;
class Target;
class TargetMachine;
class Triple;
} // namespace llvm

namespace tandem::compiler::gpu {

/// Ends the compilation if this LLVM was built without it.
const llvm::Target &back_end_for(const llvm::Triple &triple);

std::unique_ptr<llvm::TargetMachine>
create_machine(llvm::StringRef triple_name, llvm::StringRef processor, llvm::StringRef features);
void optimise(llvm::Module &module, llvm::TargetMachine &machine);

/// Reports a function that is still undefined, and that the driver does not supply. It would
/// otherwise fail on the user's machine.
bool check_resolved(const llvm::Module &module, const kernel &flattened, llvm::StringRef vendor,
                    llvm::ArrayRef<llvm::StringRef> supplied);

std::string emit(llvm::Module &module, llvm::TargetMachine &machine, llvm::CodeGenFileType form);

} // namespace tandem::compiler::gpu
