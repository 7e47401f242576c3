#pragma once

#include "compiler/embed/descriptor.hpp"

#include <llvm/ADT/StringMap.h>

namespace llvm {
class LLVMContext;
}

namespace tandem::compiler {

/// Writes each kernel's device code into the directory that TANDEM_DUMP names, if it names one.
class code_dumper {
public:
  void dump(llvm::LLVMContext &context, const std::string &kernel_name, const device_code &device);

private:
  llvm::StringMap<unsigned> m_uses; ///< kernels may share a name
};

/// `name` as an identifier of at most `length` characters. A cut one ends in a hash of the whole.
std::string identifier_for(llvm::StringRef name, size_t length);

} // namespace tandem::compiler
