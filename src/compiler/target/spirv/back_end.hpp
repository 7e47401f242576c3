// LLVM's SPIR-V back end, set up for OpenCL kernels.
#pragma once

#include <llvm/Support/Error.h>

namespace llvm {
class Function;
class TargetMachine;
} // namespace llvm

namespace tandem::compiler::spirv {

inline constexpr const char *target_triple = "spirv64v1.2-unknown-unknown";

/// The back end keeps the alignments of variables and accesses in 8 signed bits.
inline constexpr uint64_t greatest_alignment = 64;

llvm::TargetMachine &machine();

/// The binary of the entry's module. Refuses what the back end is not known to get right.
llvm::Expected<std::string> emit(llvm::Function &entry);

} // namespace tandem::compiler::spirv
