// The instruction sets that kernels are compiled for beside the file's own.
#pragma once

#include "compiler/simd/machine.hpp"

#include <tandem/abi/image.h>

namespace tandem::compiler::cpu {

struct instruction_set {
  tandem_instruction_set id;
  llvm::StringRef features;
  unsigned register_bits; ///< of the vectors that suit it
  const simd::machine &processor;

  /// Lets `function` use these instructions.
  void enable(llvm::Function &function) const;
  /// Whether it may already, as after -march.
  bool is_enabled(const llvm::Function &function) const;
};

/// Oldest first. Empty for an architecture that has no description yet.
llvm::ArrayRef<instruction_set> instruction_sets_for(const llvm::Module &module);

} // namespace tandem::compiler::cpu
