// The attributes of <sycl/ext/tandem/kernel_attributes.hpp>, which this file also teaches clang.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <vector>

namespace clang {
class Attr;
class Expr;
class FunctionDecl;
class Sema;
} // namespace clang

namespace tandem::compiler {

struct kernel_attribute {
  const clang::Attr *written;
  llvm::StringRef key;                        ///< such as "tandem.local_size"
  llvm::SmallVector<clang::Expr *> arguments; ///< with template arguments substituted
};

/// The attributes of a call operator, from before its declaration and after its parameters.
std::vector<kernel_attribute> kernel_attributes(clang::Sema &sema, clang::FunctionDecl &function);

} // namespace tandem::compiler
