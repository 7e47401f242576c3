#pragma once

#include "compiler/target/vulkan/module_writer.hpp"

namespace tandem::compiler::vulkan {

/// Writes arithmetic, a comparison, a cast, a selection or an intrinsic, given the ids of its
/// operands. Zero for anything that SPIR-V lacks.
id write_scalar(module_writer &module, const llvm::Instruction &instruction, operands values);

/// For `operation::half_pair`.
id write_half_pair(module_writer &module, spv::Op opcode, operands values);

} // namespace tandem::compiler::vulkan
