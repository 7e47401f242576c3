#pragma once

#include <tandem/abi/builtins.h>

#include <cstdint>

namespace llvm {
class Function;
}

namespace tandem::compiler {

/// The answers to the three target queries.
struct target_constants {
  tandem_target target = TANDEM_TARGET_HOST;
  uint32_t architecture = 0;
  bool architecture_is_exact = false;
};

/// Replaces the target queries in `function` by constants, and deletes the branches that this
/// makes dead. Small functions that only compute with the queries are inlined first. No other
/// function changes, and one that never asks for its target is left exactly as it was.
void fold_target(llvm::Function &function, const target_constants &constants);

} // namespace tandem::compiler
