#pragma once

#include "compiler/kernel.hpp"

#include <optional>

namespace tandem::compiler::gpu {

/// The external array that stands for the local memory whose size the launch gives.
inline constexpr const char *launch_local_memory = "local_memory";

/// Lowers __tandem_local_memory and __tandem_group_scratch. Returns the bytes that the kernel needs
/// beyond the launch's, or nothing after reporting an error.
std::optional<uint32_t> lower_local_memory(llvm::Function &entry, const kernel &flattened);

} // namespace tandem::compiler::gpu
