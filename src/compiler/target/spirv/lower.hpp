#pragma once

#include "compiler/embed/descriptor.hpp"
#include "compiler/kernel.hpp"

#include <optional>

namespace tandem::compiler {

/// A SPIR-V 1.2 module, called as <tandem/abi/spirv.h> says. Nothing after reporting an error.
std::optional<device_code> lower_for_spirv(const kernel &flattened);

} // namespace tandem::compiler
