// Gives places to the variables that belong to no work-item: a group's, a device's and a launch's.
#pragma once

#include "compiler/kernel.hpp"

namespace tandem::compiler {

/// Turns each variable that calls name into one group variable. False after an error.
bool make_named_group_variables(llvm::Function &entry);

/// Rewrites a flattened entry in terms that every target has. Group variables move to the start of
/// the group's scratch memory. Device globals and specialization constants become hidden arguments
/// of `described`, whose object grows. False if it has reported an error.
bool place_variables(llvm::Function &entry, kernel &described);

} // namespace tandem::compiler
