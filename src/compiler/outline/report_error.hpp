#pragma once

#include <llvm/ADT/Twine.h>

namespace llvm {
class Instruction;
}

namespace tandem::compiler {

/// Makes clang report an error at the source of `instruction`, with the calls that led there.
void report_error(const llvm::Instruction &instruction, const llvm::Twine &message);

} // namespace tandem::compiler
