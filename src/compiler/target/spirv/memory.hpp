// SPIR-V's pointers have types, which the back end has to guess. These passes leave little to
// guess.
#pragma once

#include <llvm/Support/Error.h>

namespace llvm {
class Function;
}

namespace tandem::compiler::spirv {

/// Places the launch's local memory in the entry's parameter, aligned.
void use_local_parameter(llvm::Function &entry);

/// Puts the entry's name and a dot before theirs, as OpenCL C does. PoCL would otherwise let the
/// groups that run at one time share a single copy.
void name_local_variables(llvm::Function &entry);

/// Intel's compiler for CPUs joins stores into a memset, and loses one that starts inside a
/// variable, as for `int a[8] = {x, y}`. This makes whatever could become one volatile.
void protect_partial_fills(llvm::Function &entry);

/// Computes every address in bytes, and makes every variable an array of words.
void use_byte_offsets(llvm::Function &entry);

/// Moves constants to global memory, makes plain pointers generic, and then narrows those whose
/// memory is known. From here on the module has SPIR-V's data layout.
llvm::Error assign_address_spaces(llvm::Function &entry);

/// Loads, stores and compares pointers as integers.
void use_integers_for_stored_pointers(llvm::Function &entry);

} // namespace tandem::compiler::spirv
