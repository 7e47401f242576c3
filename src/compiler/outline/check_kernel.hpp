#pragma once

#include "compiler/kernel.hpp"

namespace tandem::compiler {

/// Reports whatever in a flattened kernel the target cannot run. Returns whether there is nothing.
bool check_kernel(const kernel &flattened, const target &where);

/// The tandem_kernel_trait bits for the types that a flattened kernel uses.
uint32_t type_traits(const kernel &flattened);

} // namespace tandem::compiler
