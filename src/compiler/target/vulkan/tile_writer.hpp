// Writes the types and the operations of SPV_KHR_cooperative_matrix.
#pragma once

#include "compiler/target/vulkan/memory_writer.hpp"

namespace tandem::compiler::vulkan {

id declare_tile_type(module_writer &module, const llvm::TargetExtType &type);
id zero_tile(module_writer &module, llvm::TargetExtType &type);

/// `values` stand for the call's arguments. Zero if there is no result.
id write_tile_operation(module_writer &module, memory_writer &memory, const llvm::CallInst &call,
                        operation which, operands values);

} // namespace tandem::compiler::vulkan
