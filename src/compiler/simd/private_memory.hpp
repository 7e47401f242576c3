#pragma once

#include <cstdint>

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace tandem::compiler::simd {

/// The bytes of one work-item's variables that are not in registers.
uint64_t private_bytes(const llvm::Function &function);

/// Gives each variable room for all lanes, and makes a lane use its own part. Where it can, it
/// interleaves the parts, so that the same element of every lane is one vector.
void share_out_private_memory(llvm::Function &function, unsigned lanes);

/// Whether `access` is to an interleaved variable.
bool is_interleaved(const llvm::Instruction &access);

} // namespace tandem::compiler::simd
