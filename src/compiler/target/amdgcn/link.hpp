#pragma once

#include <llvm/Support/Error.h>

namespace tandem::compiler::amdgcn {

/// Has ld.lld make a code object, the shared library that HIP loads, of an object file.
llvm::Expected<std::string> link(llvm::StringRef object);

} // namespace tandem::compiler::amdgcn
