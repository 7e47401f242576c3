// Tells global, local and private addresses apart, in the same way on every target.
#pragma once

#include "compiler/kernel.hpp"

#include <tandem/abi/builtins.h>

namespace tandem::compiler {

/// Replaces __tandem_lies_outside in a flattened entry whose variables have no places yet. An
/// address that comes from one space costs nothing. Any other is compared with the bounds
/// of each private or local block that it might come from.
void resolve_address_spaces(llvm::Function &entry, const kernel &described, tandem_target target);

} // namespace tandem::compiler
