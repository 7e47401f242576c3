#pragma once

#include "compiler/targets.hpp"

namespace clang {
class FunctionDecl;
class Sema;
} // namespace clang

namespace tandem::compiler {

/// Records a kernel's name, attributes and targets on `entry`, an instance of kernel_entry, as
/// annotations "tandem.KEY=VALUE" that find_kernels reads from the IR. Reports bad attributes.
void annotate_kernel(clang::Sema &sema, clang::FunctionDecl &entry,
                     const std::vector<target> &build_targets);

} // namespace tandem::compiler
